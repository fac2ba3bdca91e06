/* A summary keeps few of the exact names that later work needs, so code extracts them. Each
 * occurrence of a term adds to its score, by more if the model itself wrote it, and by less the
 * longer ago it was. `stamina replay` measures the result; see docs/bench/retention.md. */
#include "context/compaction/working_set.h"

#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/text.h"
#include "context/terms.h"
#include "context/view.h"

#include <math.h>

static const double CALL_WEIGHT = 1, SAID_WEIGHT = 0.5, RESULT_WEIGHT = 0.3;
static const double HALF_AGE = 20; /* steps after which an occurrence counts half */

enum {
    LONGEST_COMMAND = 200,
    LONGEST_ERROR = 200,
    EDITED_USE = 50,
    MOST_FILES_CHECKED = 60,
    FILE_LIMIT = 1 << 20,
};

struct term {
    char *text;
    enum term_kind kind;
    double score, call_score;
    gint64 last;       /* the last event that held it */
    struct term *file; /* where it mostly occurs, or NULL */
    int lead;          /* by so many occurrences */
};

/* The runs of one command. */
struct attempt {
    char *label;
    char *error; /* of its last failure, or NULL */
    gint64 last;
    double score; /* of its successes */
    bool works;   /* the last time */
};

struct working_set {
    const char *directory;
    GHashTable *terms, *attempts; /* by their text and their label */
    GHashTable *edited_lines;     /* all that were in a call, so that a shell's edits count too */
    GPtrArray *ranked;            /* the terms that are not plain words, best first */
};

/* The event that is being read. */
struct reading {
    struct working_set *set;
    gint64 seq;
    double weight;
    bool is_call, is_result;
    struct term *file;
};

static struct term *find_term(struct working_set *self, const char *text, enum term_kind kind)
{
    struct term *term = g_hash_table_lookup(self->terms, text);
    if (!term) {
        term = g_memdup2(&(struct term){g_strdup(text), kind}, sizeof *term);
        g_hash_table_insert(self->terms, term->text, term);
    }
    return term;
}

static void count_term(const char *text, enum term_kind kind, void *data)
{
    const struct reading *reading = data;
    /* A bare number in an output is mostly a count, a size or a line. */
    if ((kind == TERM_WORD && !reading->is_call) ||
        (reading->is_result && !text[strspn(text, G_CSET_DIGITS)]))
        return;
    struct term *term = find_term(reading->set, text, kind);
    if (reading->file && kind != TERM_PATH) { /* Boyer and Moore's majority vote */
        term->file = term->lead ? term->file : reading->file;
        term->lead += term->file == reading->file ? 1 : -1;
    }
    if (term->last == reading->seq)
        return;
    term->last = reading->seq;
    term->score += reading->weight;
    term->call_score += reading->is_call ? reading->weight : 0;
}

static void count_line(const char *line, void *data)
{
    struct reading *reading = data;
    terms_scan(line, reading->set->directory, count_term, reading);
    if (reading->is_call && strlen(line) >= SHORTEST_DISTINCT_LINE)
        g_hash_table_add(reading->set->edited_lines, g_strdup(line));
}

static void take_file(const char *text, enum term_kind kind, void *data)
{
    struct reading *reading = data;
    if (kind == TERM_PATH && !reading->file)
        reading->file = find_term(reading->set, text, kind);
}

/* A call's file is the first path in its file_path, or in its command. */
static void find_file(struct reading *reading, const cJSON *call)
{
    const char *path = json_get_string(call, "arguments.file_path");
    g_autofree char *start =
        g_strndup(path ? path : json_get_text(call, "arguments.command"), LONGEST_COMMAND);
    reading->file = NULL;
    terms_scan(start, reading->set->directory, take_file, reading);
    const char *name = reading->file ? strrchr(reading->file->text, '/') : NULL;
    if (!path && name && !strchr(name, '.')) /* a folder */
        reading->file = NULL;
}

/* The first line that speaks of an error, or else the last. */
static char *error_line(const char *output)
{
    static struct pattern *about_error;
    if (!about_error)
        about_error =
            pattern_new("^(?=.{1,300}$).*(error|exception|fail|cannot|not found|denied).*",
                        PATTERN_IGNORE_CASE | PATTERN_MULTILINE, NULL);
    g_autofree char *text = g_strchomp(text_clip(output, 16 << 10));
    g_autofree char *found =
        pattern_find(about_error, text, -1, 0) ? pattern_group(about_error, 0) : NULL;
    const char *last = strrchr(text, '\n');
    const char *line = found ? found : last ? last + 1 : text;
    /* The ledger has more authority than an output, so an output must not forge its tags. */
    return text_one_line(pattern_occurs("</?(user|stamina)", line) ? "failed" : line,
                         LONGEST_ERROR);
}

/* Such a command teaches nothing about the project, and its paths are among the terms. */
static bool is_routine(const char *command)
{
    static struct pattern *routine;
    if (!routine)
        routine = pattern_new(
            "^(cd \\S+ *(&&|;) *)?(awk|cat|cp|echo|find|grep|head|ls|mkdir|mv|rg|rm|sed|"
            "sleep|tail|wc|git)\\b",
            0, NULL);
    return pattern_find(routine, command, -1, 0);
}

static void count_attempt(const struct reading *reading, const cJSON *call, const cJSON *result,
                          double recency)
{
    const char *command = json_get_string(call, "arguments.command");
    if (!command || is_routine(command))
        return;
    char *label = text_one_line(command, LONGEST_COMMAND);
    struct attempt *attempt = g_hash_table_lookup(reading->set->attempts, label);
    if (attempt)
        g_free(label);
    else
        g_hash_table_insert(reading->set->attempts, label,
                            attempt = g_memdup2(&(struct attempt){label}, sizeof *attempt));
    attempt->last = event_seq(result);
    attempt->works = !json_get_bool(result, "failed");
    if (!attempt->works) {
        g_free(attempt->error);
        attempt->error = error_line(json_get_text(result, "text"));
    } else if (text_equal(command, attempt->label)) { /* it can be run as it is listed */
        attempt->score += recency;
    }
}

static void read_call(struct reading *reading, const GPtrArray *events, guint index,
                      const cJSON *call, double recency)
{
    const cJSON *result = events_find_answer(events, index, "result", json_get_text(call, "id"));
    find_file(reading, call);
    reading->seq = event_seq(events->pdata[index]);
    reading->weight = CALL_WEIGHT * recency;
    reading->is_call = true;
    lines_scan_json(json_get(call, "arguments"), count_line, reading);
    if (!result)
        return;
    count_attempt(reading, call, result, recency);
    reading->seq = event_seq(result);
    reading->weight = RESULT_WEIGHT * recency;
    reading->is_call = false;
    reading->is_result = true;
    lines_scan_json(json_get(result, "text"), count_line, reading);
}

struct recent {
    GPtrArray *events; /* the latest first */
    size_t bytes_left;
    guint steps;
};

static bool collect(const cJSON *event, void *data)
{
    struct recent *recent = data;
    if (!text_is_among(json_get_text(event, "type"), "user|note|reply|result"))
        return true;
    g_ptr_array_add(recent->events, json_copy(event));
    recent->steps += event_is(event, "reply");
    size_t bytes = event_bytes(event);
    recent->bytes_left -= MIN(recent->bytes_left, bytes);
    return recent->bytes_left;
}

static void read_events(struct working_set *self, struct history *history, size_t reach)
{
    g_autoptr(GPtrArray) latest_first =
        g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    struct recent recent = {latest_first, reach};
    history_scan(history, NULL, SCAN_BACKWARD, collect, &recent);
    for (guint i = latest_first->len; i-- > 0;)
        g_ptr_array_add(events, latest_first->pdata[i]);
    for (guint i = 0, age = recent.steps; i < events->len; i++) {
        const cJSON *event = events->pdata[i];
        age -= event_is(event, "reply");
        double recency = 1 / (1 + age / HALF_AGE);
        struct reading reading = {self, event_seq(event), SAID_WEIGHT * recency};
        json_foreach (call, json_get(event, "calls"))
            read_call(&(struct reading){self}, events, i, call, recency);
        if (!event_is(event, "result"))
            lines_scan_json(json_get(event, "text"), count_line, &reading);
    }
}

static int by_worth(const void *a, const void *b)
{
    const struct term *left = *(struct term *const *)a, *right = *(struct term *const *)b;
    double difference = right->score - left->score;
    return difference ? (difference > 0) - (difference < 0) : strcmp(left->text, right->text);
}

static void attempt_free(void *attempt)
{
    g_free(((struct attempt *)attempt)->error);
    g_free(attempt);
}

struct working_set *working_set_new(struct history *history, const char *directory, size_t reach)
{
    struct working_set *self = g_new(struct working_set, 1);
    *self = (struct working_set){
        directory, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, attempt_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), g_ptr_array_new()};
    read_events(self, history, reach);
    g_autoptr(GList) terms = g_hash_table_get_values(self->terms);
    for (const GList *at = terms; at; at = at->next) {
        struct term *term = at->data;
        term->score /= sqrt((double)strlen(term->text)); /* it takes the room of shorter ones */
        if (term->kind != TERM_WORD)
            g_ptr_array_add(self->ranked, term);
    }
    g_ptr_array_sort(self->ranked, by_worth);
    return self;
}

void working_set_free(struct working_set *self)
{
    g_ptr_array_unref(self->ranked);
    g_hash_table_unref(self->edited_lines);
    g_hash_table_unref(self->attempts);
    g_hash_table_unref(self->terms);
    g_free(self);
}

static void add_to_set(const char *term, G_GNUC_UNUSED enum term_kind kind, void *set)
{
    if (kind != TERM_WORD)
        g_hash_table_add(set, g_strdup(term));
}

static GHashTable *terms_in(const char *text, const char *directory)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    terms_scan(text, directory, add_to_set, set);
    return set;
}

/* The terms of a file as it is now, or NULL if it cannot be read. */
static GHashTable *terms_in_file(const char *path, const char *directory)
{
    g_autofree char *absolute = g_canonicalize_filename(path, directory);
    g_autofree char *text = read_gate_read_text(absolute, FILE_LIMIT, NULL);
    return text ? terms_in(text, directory) : NULL;
}

static void unref_if_any(void *table)
{
    g_clear_pointer(&table, g_hash_table_unref);
}

void working_set_check_files(struct working_set *self)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, unref_if_any);
    guint kept = 0;
    for (guint i = 0; i < self->ranked->len; i++) {
        struct term *term = self->ranked->pdata[i];
        if (term->file && !g_hash_table_contains(files, term->file) &&
            g_hash_table_size(files) < MOST_FILES_CHECKED)
            g_hash_table_insert(files, term->file,
                                terms_in_file(term->file->text, self->directory));
        GHashTable *present = g_hash_table_lookup(files, term->file);
        if (!present || g_hash_table_contains(present, term->text))
            self->ranked->pdata[kept++] = term;
    }
    g_ptr_array_set_size(self->ranked, kept);
}

struct edit_search {
    GHashTable *edited_lines;
    bool found;
};

static void look_for_edit(const char *line, void *data)
{
    struct edit_search *search = data;
    search->found |= g_hash_table_contains(search->edited_lines, line);
}

double working_set_use(const char *name, const char *source, size_t length, void *data)
{
    const struct working_set *self = data;
    const struct term *term = g_hash_table_lookup(self->terms, name);
    struct edit_search search = {self->edited_lines};
    lines_scan(source, length, look_for_edit, &search);
    return (search.found ? EDITED_USE : 0) +
           (term ? MIN(10 * term->call_score, EDITED_USE / 2.0) : 0);
}

static int by_score(const void *a, const void *b)
{
    const struct attempt *left = a, *right = b;
    double difference = right->score - left->score;
    return difference ? (difference > 0) - (difference < 0) : (int)(right->last - left->last);
}

static int latest_first(const void *a, const void *b)
{
    return (int)(((const struct attempt *)b)->last - ((const struct attempt *)a)->last);
}

char *working_set_commands(const struct working_set *self, gint64 in_view, size_t budget)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GList) attempts = g_list_sort(g_hash_table_get_values(self->attempts), by_score);
    for (const GList *at = attempts; at; at = at->next) {
        const struct attempt *attempt = at->data;
        if (attempt->score && attempt->last < in_view && out->len + strlen(attempt->label) < budget)
            g_string_append_printf(out, "- %s\n", attempt->label);
    }
    return g_string_free(out, false);
}

char *working_set_errors(const struct working_set *self, gint64 in_view, size_t budget)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GList) attempts = g_list_sort(g_hash_table_get_values(self->attempts), latest_first);
    for (const GList *at = attempts; at; at = at->next) {
        const struct attempt *attempt = at->data;
        if (!attempt->error || attempt->last >= in_view)
            continue;
        if (out->len + strlen(attempt->label) + strlen(attempt->error) > budget)
            break;
        g_string_append_printf(out, "- %s%s: %s\n", attempt->label,
                               attempt->works ? " (worked later)" : "", attempt->error);
    }
    return g_string_free(out, false);
}

/* A line for each file, with its names. */
struct listing {
    GPtrArray *lines;
    GHashTable *by_file;
    size_t bytes;
};

static GString *line_of(struct listing *listing, const struct term *file)
{
    GString *line = g_hash_table_lookup(listing->by_file, file);
    if (!line) {
        line = g_string_new(file ? file->text : "(elsewhere)");
        listing->bytes += line->len + strlen(":\n");
        g_ptr_array_add(listing->lines, line);
        g_hash_table_insert(listing->by_file, (void *)file, line);
    }
    return line;
}

char *working_set_terms(const struct working_set *self, gint64 in_view, const char *known,
                        size_t budget)
{
    g_autoptr(GHashTable) shown = terms_in(known, self->directory),
                          by_file = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    struct listing listing = {lines, by_file};
    for (guint i = 0; i < self->ranked->len && listing.bytes < budget; i++) {
        const struct term *term = self->ranked->pdata[i];
        if (term->last >= in_view || g_hash_table_contains(shown, term->text))
            continue;
        GString *line = line_of(&listing, term->kind == TERM_PATH ? term : term->file);
        if (term->kind == TERM_PATH)
            continue;
        g_string_append_printf(line, "%s %s", strchr(line->str, ' ') ? "" : ":", term->text);
        listing.bytes += 1 + strlen(term->text);
    }
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_string_free(lines->pdata[i], false);
        g_string_append_printf(out, "%s\n", line);
    }
    return g_string_free(out, false);
}
