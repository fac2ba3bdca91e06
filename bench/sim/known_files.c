#include "bench/sim/known_files.h"

#include "base/pattern.h"
#include "base/text.h"
#include "bench/sim/hunks.h"
#include "bench/tasks/rest/solution/solution.h"

/* It starts with an empty line, because some agents put a label before the output. */
#define CHECKSUM_COMMAND "echo; pwd; LC_ALL=C md5sum "
/* Without -f, which some agents refuse. */
#define REMOVAL "rm -- "

char *known_files_checksum_command(const GPtrArray *paths)
{
    GString *command = g_string_new(CHECKSUM_COMMAND);
    for (guint i = 0; i < paths->len; i++) {
        g_string_append_printf(command, "%s ", (char *)paths->pdata[i]);
        if (text_equal(paths->pdata[i], SOLUTION_SCRIPT))
            g_string_prepend(command, "chmod -f +x " SOLUTION_SCRIPT "; ");
    }
    return g_string_free(g_string_append(command, "2>&1 || true"), false);
}

char *known_files_removal_command(const char *path)
{
    return g_strconcat(REMOVAL, path, NULL);
}

static void known_file_free(void *data)
{
    struct known_file *file = data;
    g_free(file->text);
    g_free(file->sum);
    g_free(file);
}

struct known_file *known_files_get(struct known_files *known, const char *path)
{
    if (known->root && g_str_has_prefix(path, known->root))
        path += strlen(known->root) + (path[strlen(known->root)] == '/');
    if (!g_hash_table_contains(known->files, path))
        g_hash_table_insert(known->files, g_strdup(path), g_new0(struct known_file, 1));
    return g_hash_table_lookup(known->files, path);
}

bool known_file_is(const struct known_file *file, const char *text)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
    return text_equal(file->sum, sum);
}

static void check_text(struct known_file *file)
{
    if (file->text && file->sum && !known_file_is(file, file->text)) {
        text_assign(&file->text, NULL);
        file->mismatches++;
    }
    if (known_file_is(file, ""))
        text_assign(&file->text, "");
}

/* Some agents wrap a file's content or a command's output in a JSON object. */
static char *unwrap(const char *result)
{
    g_autoptr(cJSON) json = *result == '{' ? json_parse(result, -1, NULL) : NULL;
    if (!json)
        return g_strdup(result);
    if (json_get_string(json, "content"))
        return g_strdup(json_get_string(json, "content"));
    GString *text = g_string_new(NULL);
    json_foreach (member, json) {
        if (cJSON_IsString(member))
            g_string_append_printf(text, "%s\n", member->valuestring);
    }
    return g_string_free(text, false);
}

static void take_checksums(struct known_files *known, const char *output)
{
    g_autoptr(pattern) line =
        pattern_new("^(?:(/.*)|([0-9a-f]{32})  (\\S+)|md5sum: (\\S+): No such file.*)$",
                    PATTERN_MULTILINE, NULL);
    known->empty_checksums++;
    for (size_t start, end = 0; pattern_next(line, output, -1, &start, &end);) {
        g_autofree char *root = pattern_group(line, 1), *sum = pattern_group(line, 2);
        g_autofree char *path = pattern_group(line, sum ? 3 : 4);
        if (root) {
            text_assign(&known->root, root);
            continue;
        }
        struct known_file *file = known_files_get(known, path);
        g_free(file->sum);
        file->sum = sum ? g_strdup(sum) : g_compute_checksum_for_string(G_CHECKSUM_MD5, "", 0);
        check_text(file);
        known->empty_checksums = 0;
    }
}

/* Where a line's text starts if it comes after `number`, as in "12: ", "12| " or "12\t". */
static const char *after_number(const char *line, int number)
{
    char *end = NULL;
    line += strspn(line, " ");
    if (!g_ascii_isdigit(*line) || g_ascii_strtoll(line, &end, 10) != number)
        return NULL;
    if (*end == ':' || *end == '|')
        return end + 1 + (end[1] == ' ');
    if (g_str_has_prefix(end, "→"))
        return end + strlen("→");
    return end + (*end == '\t');
}

static void take_read(struct known_file *file, const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GString) numbered = g_string_new(NULL);
    int number = 1;
    for (char **line = lines; *line; line++) {
        const char *text = after_number(*line, number);
        if (text) {
            g_string_append_c(g_string_append(numbered, text), '\n');
            number++;
        }
    }
    g_autofree char *text = g_strchomp(g_strdup(number > 1 ? numbered->str : output));
    g_free(file->text);
    file->text = g_strconcat(text, "\n", NULL);
    check_text(file);
}

static char *edited(const char *text, const struct step *edit)
{
    const char *place = text ? find_only(text, edit->before) : NULL;
    return place ? g_strdup_printf("%.*s%s%s", (int)(place - text), text, edit->text,
                                   place + strlen(edit->before))
                 : NULL;
}

static void take_change(struct known_files *known, const struct step *step, int index)
{
    struct known_file *file = known_files_get(known, step->path);
    g_autofree char *before = file->text;
    file->text = step->kind == STEP_EDIT ? edited(before, step) : g_strdup(step->text);
    file->changed_at = index;
    text_assign(&file->sum, NULL);
    known->is_tested = false;
}

static void take_call(struct known_files *known, const struct step *step,
                      const struct past_call *call)
{
    g_autofree char *output = unwrap(call->result);
    if (step->kind == STEP_READ)
        take_read(known_files_get(known, step->path), output);
    else if (step->kind != STEP_SHELL)
        take_change(known, step, call->made_at);
    else if (g_str_has_prefix(step->text, REMOVAL))
        take_change(known, &(struct step){STEP_WRITE, step->text + strlen(REMOVAL), ""},
                    call->made_at);
    else if (strstr(step->text, CHECKSUM_COMMAND))
        take_checksums(known, output);
    else if (text_equal(step->text, known->test_command))
        known->is_tested = true;
}

/* The index of the message after the coder last ended its turn. */
static int resume_index(const struct visible_task *visible)
{
    for (int i = (int)visible->request->messages->len - 1; i > visible->first_message; i--) {
        const struct message *message = request_message(visible->request, i);
        if (message->role == ROLE_ASSISTANT && strstr(message->text, CLOSING_WORDS))
            return i + 1;
    }
    return visible->first_message;
}

/* The workspace never moves, so its path can come from an earlier turn's checksum command. */
static void recall_root(struct known_files *known, const struct request *request,
                        const struct toolbox *toolbox, GStringChunk *texts)
{
    for (int i = (int)request->calls->len - 1; i >= 0 && !known->root; i--) {
        struct step step;
        if (toolbox_decode(toolbox, request_call(request, i), texts, &step) &&
            step.kind == STEP_SHELL && strstr(step.text, CHECKSUM_COMMAND))
            take_call(known, &step, request_call(request, i));
    }
    g_hash_table_remove_all(known->files);
    known->empty_checksums = 0;
}

void known_files_init(struct known_files *known, const struct visible_task *visible,
                      const struct toolbox *toolbox)
{
    g_autoptr(pattern) tests = pattern_new("Run the tests with `([^`\\n]+)`", 0, NULL);
    *known = (struct known_files){
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, known_file_free),
        .test_command = pattern_find(tests, visible->start, -1, 0) ? pattern_group(tests, 1) : NULL,
    };
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    recall_root(known, visible->request, toolbox, texts);
    int start = resume_index(visible);
    for (int i = 0; i < (int)visible->request->calls->len; i++) {
        const struct past_call *call = request_call(visible->request, i);
        struct step step;
        if (call->made_at >= start && toolbox_decode(toolbox, call, texts, &step))
            take_call(known, &step, call);
    }
}

void known_files_clear(struct known_files *known)
{
    g_hash_table_unref(known->files);
    g_free(known->root);
    g_free(known->test_command);
}
