#include "base/secret.h"

#include "base/secret/known.h"
#include "base/secret/scan.h"
#include "base/text.h"

enum { SHORTEST_REAL_KEY = 12 };

/* Values by the names of their variables. */
static GHashTable *taken_variables(void)
{
    static GHashTable *taken;
    if (!taken)
        taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return taken;
}

const char *secret_take(const char *variable)
{
    GHashTable *taken = taken_variables();
    char *value = getenv(variable);
    if (!text_is_blank(value)) {
        g_hash_table_insert(taken, g_strdup(variable), g_strstrip(g_strdup(value)));
        secret_add(value);
        memset(value, 0, strlen(value)); /* or /proc/PID/environ would still show it */
        g_unsetenv(variable);
    }
    return g_hash_table_lookup(taken, variable);
}

void secret_add(const char *value)
{
    g_autofree char *key = g_strstrip(g_strdup(value ? value : ""));
    if (strlen(key) >= SHORTEST_REAL_KEY)
        known_add(key, 0, SECRET_API_KEY);
}

/* NULL if there is nothing to replace. */
static GString *replace_matches(const char *text, size_t length, bool values_only)
{
    struct scan scan = {text, length, .values_only = values_only};
    GString *out = NULL;
    size_t copied = 0;
    for (struct match match; scan_next(&scan, &match); copied = match.end) {
        out = g_string_append_len(out ? out : g_string_sized_new(length), text + copied,
                                  match.start - copied);
        g_string_append(out, match_placeholder(&match));
    }
    return out ? g_string_append_len(out, text + copied, length - copied) : NULL;
}

bool secret_redact(GString *text)
{
    g_autoptr(GString) redacted = replace_matches(text->str, text->len, false);
    if (redacted)
        g_string_append_len(g_string_truncate(text, 0), redacted->str, redacted->len);
    return redacted;
}

char *secret_redacted(const char *text)
{
    GString *redacted = replace_matches(text, strlen(text), false);
    return redacted ? g_string_free(redacted, false) : g_strdup(text);
}

char *secret_clip(const char *text, size_t limit)
{
    g_autofree char *redacted = secret_redacted(text);
    return text_clip(redacted, limit);
}

char *secret_one_line(const char *text, size_t limit)
{
    g_autofree char *redacted = secret_redacted(text);
    return text_one_line(redacted, limit);
}

static void redact_strings(cJSON *json, bool values_only)
{
    const char *text = cJSON_GetStringValue(json);
    g_autoptr(GString) redacted = text ? replace_matches(text, strlen(text), values_only) : NULL;
    if (redacted)
        cJSON_SetValuestring(json, redacted->str);
    json_foreach (child, json)
        redact_strings(child, values_only);
}

void secret_redact_json(cJSON *json, const char *signed_member)
{
    if (cJSON_IsString(json))
        redact_strings(json, false);
    json_foreach (member, json)
        redact_strings(member, signed_member && text_equal(member->string, signed_member));
}

static void reveal(const char *text, size_t length, enum secret_kind kind, bool shapes)
{
    struct scan scan = {text, length, .values_only = !shapes};
    for (struct match match; scan_next(&scan, &match);) {
        bool revealed = match.known ? match.known->kind <= kind && match.whole : true;
        if (revealed)
            scan_reveal(&scan, &match);
        scan.at = match.anchor + !revealed; /* another may start there, or within this one */
    }
}

void secret_reveal(const char *text, size_t length, enum secret_kind kind)
{
    reveal(text, length, MIN(kind, SECRET_VALUE), kind >= SECRET_VALUE);
}

void secret_reveal_invented(const char *text)
{
    reveal(text, strlen(text), SECRET_DENIED_TEXT, true);
}

void secret_conceal_all(void)
{
    scan_conceal_all();
}

bool secret_occurs(const char *text)
{
    struct scan scan = {text, strlen(text)};
    struct match match;
    return scan_next(&scan, &match) || scan_holds_revealed(text);
}

bool secret_has_placeholder(const char *text)
{
    return strstr(text, SECRET_PLACEHOLDER) || strstr(text, DENIED_PLACEHOLDER);
}

/* A known text need not be UTF-8, so it travels in base 64. */
cJSON *secret_export(void)
{
    cJSON *variables = json_object(NULL), *texts = json_array(NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, taken_variables());
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        json_set(variables, name, json_string(value));
    for (guint i = 0; i < known_all()->len; i++) {
        const struct known *entry = known_all()->pdata[i];
        char *text = g_base64_encode((const guchar *)entry->text, entry->length + 1);
        json_append(texts, json_array(json_string_take(text), json_number((double)entry->shown),
                                      json_number(entry->kind), NULL));
    }
    return json_object("variables", variables, "texts", texts, NULL);
}

void secret_import(const cJSON *exported)
{
    json_foreach (variable, json_get(exported, "variables"))
        g_hash_table_insert(taken_variables(), g_strdup(variable->string),
                            g_strdup(variable->valuestring));
    json_foreach (entry, json_get(exported, "texts")) {
        gsize length;
        g_autofree char *text = (char *)g_base64_decode(json_get_text(entry, "0"), &length);
        if (length && !text[length - 1])
            known_add(text, json_get_int(entry, "1", 0), json_get_int(entry, "2", 0));
    }
}
