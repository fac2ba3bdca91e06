#include "context/instructions/told.h"

#define SOURCE "instructions"

static void overlay(cJSON *told, const cJSON *event)
{
    json_foreach (file, json_get(event, "files")) {
        const char *path = json_get_text(file, "path");
        json_set(told, path, NULL); /* so that it moves to the end */
        if (json_get(file, "hash"))
            json_set(told, path, json_copy(file));
    }
}

/* The caller's {PATH: {"hash", "trigger"?}} as of just before event `end`, oldest first. */
static cJSON *told_before(const struct history *history, gint64 end)
{
    const cJSON *setup = history_setup(history);
    const GPtrArray *events = history_events(history);
    cJSON *told = json_object(NULL);
    overlay(told, setup);
    for (guint i = 0; i < events->len; i++) {
        const cJSON *event = events->pdata[i];
        if (json_member(event, "files") && json_is(event, "source", SOURCE) &&
            event_seq(event) > event_seq(setup) && event_seq(event) < end)
            overlay(told, event);
    }
    return told;
}

static size_t bytes_from(const struct instructions *set, guint index)
{
    size_t bytes = 0;
    for (; index < set->files->len; index++)
        bytes += strlen(instructions_at(set, index)->text);
    return bytes;
}

void told_restore(struct instructions *set, const struct history *history, size_t budget)
{
    g_autoptr(cJSON) told = told_before(history, G_MAXINT64);
    g_autoptr(GPtrArray) triggers = g_ptr_array_new();
    json_foreach (file, told)
        if (json_get_string(file, "trigger"))
            g_ptr_array_add(triggers, (void *)json_get_string(file, "trigger"));

    /* A trial finds how many fit. They are then added oldest first, so that their order lasts. */
    g_autoptr(instructions) trial =
        triggers->len && budget < G_MAXSIZE ? instructions_new(&set->sources, NULL) : NULL;
    guint first = trial ? triggers->len : 0, general = trial ? trial->files->len : 0;
    for (; first; first--) {
        instructions_add_for(trial, triggers->pdata[first - 1]);
        if (first < triggers->len && bytes_from(trial, general) > budget)
            break;
    }
    for (; first < triggers->len; first++)
        instructions_add_for(set, triggers->pdata[first]);
}

static char *hash_of(const struct instruction_file *file)
{
    char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file->text, -1);
    hash[16] = '\0';
    return hash;
}

static void append_file(GString *text, cJSON *list, const struct instruction_file *file)
{
    g_string_append_printf(text, "\n# Instructions from %s%s%s\n\n%s\n", file->path,
                           file->scope ? ", for work on " : "", file->scope ? file->scope : "",
                           file->text);
    json_append(list, json_object("path", json_string(file->path), "hash",
                                  json_string_take(hash_of(file)), "trigger",
                                  json_string(file->trigger), NULL));
}

void told_describe(const struct instructions *set, cJSON *setup)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cJSON *list = json_array(NULL);
    for (guint i = 0; i < set->files->len; i++)
        append_file(text, list, instructions_at(set, i));
    json_set(setup, "instructions", json_string(text->str));
    json_set(setup, "files", list);
}

static void record(struct history *history, const char *opening, const GString *text,
                   const cJSON *list)
{
    if (json_first(list))
        history_record(history, "note",
                       json_object("source", json_string(SOURCE), "text",
                                   json_string_take(g_strconcat(opening, text->str, NULL)), "files",
                                   json_copy(list), NULL));
}

void told_update(const struct instructions *set, struct history *history)
{
    g_autoptr(cJSON) told = told_before(history, G_MAXINT64), list = json_array(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < set->files->len; i++) {
        const struct instruction_file *file = instructions_at(set, i);
        g_autofree char *hash = hash_of(file);
        cJSON *known = json_member(told, file->path);
        if (!json_is(known, "hash", hash) && !json_get(known, "is_current"))
            append_file(text, list, file);
        json_set(known ? known : json_set(told, file->path, json_object(NULL)), "is_current",
                 json_bool(true));
    }
    json_foreach (known, told) {
        if (json_get(known, "is_current"))
            continue;
        g_string_append_printf(text, "\nThe instructions from %s no longer apply.\n",
                               known->string);
        json_append(list, json_object("path", json_string(known->string), NULL));
    }
    record(history, "The instruction files changed. Each of these replaces its earlier text:\n",
           text, list);
}

const char *told_deliver(const struct instructions *set, struct history *history)
{
    if (!set->files->len || !instructions_at(set, set->files->len - 1)->scope)
        return NULL;
    g_autoptr(cJSON) told = told_before(history, G_MAXINT64), list = json_array(NULL);
    gint64 replied = history_last_reply(history);
    g_autoptr(cJSON) seen = told_before(history, replied ? replied : G_MAXINT64);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *unseen = NULL;
    for (guint i = 0; i < set->files->len; i++) {
        const struct instruction_file *file = instructions_at(set, i);
        if (file->scope && !json_member(told, file->path))
            append_file(text, list, file);
        if (file->scope && !json_member(seen, file->path))
            unseen = file->path;
    }
    record(history,
           "This part of the project has instructions of its own. Follow them from now on:\n", text,
           list);
    return unseen;
}
