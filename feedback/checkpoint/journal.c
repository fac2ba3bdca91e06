#include "feedback/checkpoint/journal.h"

#include "base/error.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JOURNAL_VERSION = 2, LABEL_LIMIT = 72 };

static const char *const kinds[] = {"before", "step",     "after", "between",
                                    "safety", "restored", "sync"};

static void clear_record(void *record)
{
    cJSON_Delete(((struct record *)record)->json);
    cJSON_Delete(((struct record *)record)->changes);
}

cJSON *journal_escape(const char *path)
{
    return json_string_take(g_uri_escape_string(path, "/ ", true));
}

char *journal_unescape(const cJSON *path)
{
    return g_uri_unescape_string(cJSON_GetStringValue(path), NULL);
}

git_oid journal_oid(const cJSON *object, const char *key)
{
    return oid_parse(json_get_text(object, key));
}

struct entry journal_entry(const cJSON *object, const char *key)
{
    char *rest;
    guint32 mode = g_ascii_strtoull(json_get_text(object, key), &rest, 8);
    return (struct entry){mode, oid_parse(rest + (*rest == ' '))};
}

static cJSON *print_entry(const struct entry *entry)
{
    g_autofree char *hex = oid_print(&entry->id);
    if (!entry->mode || S_ISDIR(entry->mode))
        *hex = '\0';
    return json_string_take(g_strchomp(g_strdup_printf("%o %s", entry->mode, hex)));
}

cJSON *journal_change(const char *path, const struct entry *from, const struct entry *to)
{
    return json_object("path", journal_escape(path), "from", print_entry(from), "to",
                       print_entry(to), NULL);
}

static struct record record_take(cJSON *json)
{
    struct record record = {json,
                            json_get_int(json, "id", 0),
                            CHECKPOINT_STEP,
                            json_get_text(json, "session"),
                            {.id = journal_oid(json, "tree")}};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        if (json_is(json, "kind", kinds[kind]))
            record.kind = kind;
    record.root.mode = oid_is_zero(&record.root.id) ? MODE_ABSENT : S_IFDIR;
    return record;
}

static void prepend_changes(struct record *record, cJSON *changes)
{
    if (!record->changes)
        record->changes = json_array(NULL);
    while (cJSON_IsArray(changes) && changes->child)
        json_insert(record->changes, 0, cJSON_DetachItemViaPointer(changes, json_last(changes)));
}

/* Backward, since most callers need only the end. A line that a kill cut short is passed over. */
static void read_records(GArray *journal, const char *text, size_t length, guint limit)
{
    g_autoptr(GHashTable) marks = g_hash_table_new(NULL, NULL);
    bool is_followed = false;
    for (const char *start, *end = text + length; journal->len < limit && end > text; end = start) {
        for (start = end - 1; start > text && *start != '\n';)
            start--;
        g_autoptr(cJSON) json = json_parse(start, end - start, NULL);
        void *marked = GSIZE_TO_POINTER(json_get_int(json, "mark", 0));
        if (marked && !g_hash_table_contains(marks, marked))
            g_hash_table_insert(marks, marked, json_is(json, "tests", "green") ? "green" : "red");
        if (json_get(json, "changes") && journal->len)
            prepend_changes(journal_at(journal, journal->len - 1), json_get(json, "changes"));
        is_followed |= json_get(json, "changes") != NULL;
        if (json_get_int(json, "id", 0) <= 0)
            continue;
        struct record record = record_take(g_steal_pointer(&json));
        record.is_followed = is_followed && !journal->len;
        const char *verdict = g_hash_table_lookup(marks, GSIZE_TO_POINTER(record.id));
        if (verdict)
            json_set(record.json, "tests", json_string(verdict));
        g_array_append_val(journal, record);
    }
}

static int compare_records(const void *a, const void *b)
{
    gint64 first = ((const struct record *)a)->id, second = ((const struct record *)b)->id;
    return (first > second) - (first < second);
}

GArray *journal_load(const struct store *store, guint limit, GError **error)
{
    g_autofree char *path = store_file(store, "journal");
    g_autoptr(GMappedFile) file =
        access(path, F_OK) == 0 ? g_mapped_file_new(path, false, error) : NULL;
    if (!file && access(path, F_OK) == 0)
        return NULL;
    size_t length = file ? g_mapped_file_get_length(file) : 0;
    const char *text = length ? g_mapped_file_get_contents(file) : "";
    const char *newline = memchr(text, '\n', length);
    g_autoptr(cJSON) header = json_parse(text, newline ? (size_t)(newline - text) : length, NULL);
    gint64 version = json_get_int(header, "version", JOURNAL_VERSION);
    if (version > JOURNAL_VERSION) {
        error_set(error, "%s is from a newer Stamina; upgrade, or remove that folder", store->path);
        return NULL;
    }
    g_autoptr(GArray) journal = g_array_new(false, false, sizeof(struct record));
    g_array_set_clear_func(journal, clear_record);
    read_records(journal, text, length, version < JOURNAL_VERSION ? G_MAXUINT : limit);
    g_array_sort(journal, compare_records);
    if (version < JOURNAL_VERSION && !journal_upgrade(store, journal, error))
        return NULL;
    if (journal->len > limit)
        g_array_remove_range(journal, 0, journal->len - limit);
    return g_steal_pointer(&journal);
}

int journal_find(const GArray *journal, gint64 id)
{
    guint index;
    struct record key = {.id = id};
    return g_array_binary_search((GArray *)journal, &key, compare_records, &index) ? (int)index
                                                                                   : -1;
}

/* Replays the session. A restore takes it back to where it was at the restored checkpoint, so undo
 * steps back turn by turn, and undoing an undo brings that turn back into effect. A turn reaches to
 * the session's next turn or restore, since its jobs may outlive it. */
struct cursor journal_cursor(const GArray *journal, const char *session)
{
    const struct cursor nowhere = {-1, -1, -1, -1};
    g_autofree struct cursor *then = g_new(struct cursor, journal->len);
    struct cursor now = nowhere;
    bool is_open = false;
    for (int i = 0; i < (int)journal->len; i++) {
        const struct record *record = journal_at(journal, i);
        then[i] = nowhere;
        if (is_open)
            now.end = i;
        if (!text_equal(record->session, session))
            continue;
        if (record->kind == CHECKPOINT_RESTORED) {
            int target = journal_find(journal, json_get_int(record->json, "restored", 0));
            now = target >= 0 && target < i ? then[target] : nowhere;
            now.unfinished = json_get(record->json, "unfinished") ? i : -1;
        }
        if (json_is(record->json, "tests", "green"))
            now.green = i;
        then[i] = now;
        if (record->kind == CHECKPOINT_BEFORE)
            now = (struct cursor){i, i, now.green, -1};
        is_open =
            record->kind == CHECKPOINT_BEFORE ||
            (is_open && record->kind != CHECKPOINT_SAFETY && record->kind != CHECKPOINT_RESTORED);
    }
    return now;
}

cJSON *journal_draft(struct history *history, enum checkpoint_kind kind, const char *label)
{
    g_autoptr(GString) words = g_string_new(label);
    secret_redact(words);
    /* A prompt is logged, and counts as a turn, only after the checkpoint before it has begun. */
    int turn = history_turns(history) + (kind == CHECKPOINT_BEFORE && label);
    gint64 milliseconds = g_get_real_time() / 1000;
    return json_object("id", json_number(0), "time", json_number(milliseconds), "session",
                       json_string(history_id(history)), "turn", json_number(turn), "seq",
                       json_number(history_last(history)), "kind", json_string(kinds[kind]),
                       "label", json_string_take(text_one_line(words->str, LABEL_LIMIT)), NULL);
}

static GString *new_journal(const struct store *store)
{
    g_autoptr(cJSON) header = json_object("version", json_number(JOURNAL_VERSION), "root",
                                          json_string(store->root), NULL);
    g_autofree char *line = json_print(header);
    return g_string_new(line);
}

/* The newline comes first, so that a line cut short never spoils the next. */
static void append_line(GString *text, const cJSON *json)
{
    g_autofree char *line = json_print(json);
    g_string_append_printf(text, "\n%s", line);
}

static bool append(const struct store *store, const cJSON *json, GError **error)
{
    g_autofree char *path = store_file(store, "journal");
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    g_autoptr(GString) text = lseek(fd, 0, SEEK_END) ? g_string_new(NULL) : new_journal(store);
    append_line(text, json);
    bool done =
        file_write_fd(fd, text->str, text->len) || error_set_errno(error, "cannot write %s", path);
    close(fd);
    return done;
}

bool journal_add(const struct store *store, cJSON *record, GError **error)
{
    g_autoptr(GArray) last = journal_load(store, 1, error);
    if (!last)
        return false;
    json_set(record, "id", json_number(last->len ? journal_at(last, 0)->id + 1 : 1));
    return append(store, record, error);
}

bool journal_mark(const struct store *store, gint64 id, bool green, GError **error)
{
    g_autoptr(cJSON) mark =
        json_object("mark", json_number(id), "tests", json_string(green ? "green" : "red"), NULL);
    return append(store, mark, error);
}

static cJSON *changes_line(const cJSON *changes)
{
    return json_object("changes", json_copy(changes), NULL);
}

bool journal_add_changes(const struct store *store, const cJSON *changes, GError **error)
{
    g_autoptr(cJSON) line = changes_line(changes);
    return append(store, line, error);
}

bool journal_rewrite(const struct store *store, const GArray *journal, const bool *keep,
                     GError **error)
{
    g_autofree char *path = store_file(store, "journal");
    g_autoptr(GString) text = new_journal(store);
    for (guint i = 0; i < journal->len; i++) {
        const struct record *record = journal_at(journal, i);
        if (keep && !keep[i])
            continue;
        g_autoptr(cJSON) line = json_first(record->changes) ? changes_line(record->changes) : NULL;
        if (line)
            append_line(text, line);
        append_line(text, record->json);
    }
    return file_write(path, text->str, text->len, 0600, error);
}
