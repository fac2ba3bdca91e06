#include "feedback/checkpoint/journal.h"

#include "base/error.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JOURNAL_VERSION = 1, JOURNAL_LIMIT = 256 << 20, LABEL_LIMIT = 72 };

static const char *const kinds[] = {"before", "step", "after", "between", "safety", "restored"};

static void clear_record(void *record)
{
    cJSON_Delete(((struct record *)record)->json);
}

static struct record record_take(cJSON *json)
{
    struct record record = {json, json_get_int(json, "id", 0), CHECKPOINT_STEP,
                            json_get_text(json, "session")};
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        if (json_is(json, "kind", kinds[kind]))
            record.kind = kind;
    const char *tree = json_get_text(json, "tree");
    if (strlen(tree) == GIT_OID_HEXSZ && strspn(tree, "0123456789abcdef") == GIT_OID_HEXSZ &&
        git_oid_fromstr(&record.root.id, tree) == 0)
        record.root.mode = S_IFDIR;
    return record;
}

/* Backward, since most callers need only the end. A line that a kill cut short is passed over. */
static void read_records(GArray *journal, const GString *text, guint limit)
{
    g_autoptr(GHashTable) marks = g_hash_table_new(NULL, NULL);
    const char *end = text->str + text->len;
    for (const char *start; journal->len < limit && end > text->str; end = start) {
        for (start = end - 1; start > text->str && *start != '\n';)
            start--;
        g_autoptr(cJSON) json = json_parse(start, end - start, NULL);
        void *marked = GSIZE_TO_POINTER(json_get_int(json, "mark", 0));
        if (marked && !g_hash_table_contains(marks, marked))
            g_hash_table_insert(marks, marked, json_is(json, "tests", "green") ? "green" : "red");
        if (json_get_int(json, "id", 0) <= 0)
            continue;
        struct record record = record_take(g_steal_pointer(&json));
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
    g_autoptr(GString) text =
        access(path, F_OK) == 0 ? file_read(path, JOURNAL_LIMIT, error) : g_string_new(NULL);
    if (!text)
        return NULL;
    g_autoptr(cJSON) header = json_parse(text->str, strcspn(text->str, "\n"), NULL);
    if (json_get_int(header, "version", 0) > JOURNAL_VERSION) {
        error_set(error, "%s is from a newer Stamina; upgrade, or remove that folder", store->path);
        return NULL;
    }
    GArray *journal = g_array_new(false, false, sizeof(struct record));
    g_array_set_clear_func(journal, clear_record);
    read_records(journal, text, limit);
    g_array_sort(journal, compare_records);
    return journal;
}

int journal_find(const GArray *journal, gint64 id)
{
    guint index;
    struct record key = {.id = id};
    return g_array_binary_search((GArray *)journal, &key, compare_records, &index) ? (int)index
                                                                                   : -1;
}

bool record_is_in_turn(const struct record *record)
{
    return record->kind == CHECKPOINT_BEFORE || record->kind == CHECKPOINT_STEP;
}

/* Replays the session. A restore takes it back to where it stood at the restored checkpoint, so
 * undo steps back turn by turn, and undoing an undo brings that turn back into effect. */
struct standing journal_standing(const GArray *journal, const char *session)
{
    const struct standing nowhere = {-1, -1, -1};
    g_autofree struct standing *then = g_new(struct standing, journal->len);
    struct standing now = nowhere;
    bool in_turn = false;
    for (int i = 0; i < (int)journal->len; i++) {
        const struct record *record = journal_at(journal, i);
        then[i] = nowhere;
        if (!text_equal(record->session, session))
            continue;
        if (record->kind == CHECKPOINT_RESTORED) {
            int target = journal_find(journal, json_get_int(record->json, "restored", 0));
            now = target >= 0 && target < i ? then[target] : nowhere;
        } else if (record->root.mode && in_turn &&
                   (record->kind == CHECKPOINT_STEP || record->kind == CHECKPOINT_AFTER)) {
            now.end = i;
        }
        if (json_is(record->json, "tests", "green"))
            now.green = i;
        in_turn = record_is_in_turn(record);
        then[i] = now;
        if (record->kind == CHECKPOINT_BEFORE)
            now.start = now.end = i;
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

bool journal_rewrite(const struct store *store, const GArray *journal, guint first, GError **error)
{
    g_autofree char *path = store_file(store, "journal");
    g_autoptr(GString) text = new_journal(store);
    for (guint i = first; i < journal->len; i++)
        append_line(text, journal_at(journal, i)->json);
    return file_write(path, text->str, text->len, 0600, error);
}
