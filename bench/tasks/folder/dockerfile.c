/* What a Dockerfile says of a task, as opposed to its toolchain: WORKDIR, ENV and COPY, in its last
 * stage. This machine stands in for the image, so RUN is not carried out. */
#include "base/error.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "bench/tasks/folder/task_folder.h"

#include <glob.h>

enum { DOCKERFILE_LIMIT = 1 << 20 };

struct dockerfile {
    struct task_folder *folder;
    GString *skipped;   /* the arguments of the instructions that are not carried out */
    GHashTable *values; /* of this stage's ARG and ENV, by name */
    size_t substituted; /* bytes of those so far, which `ENV A=$A$A` doubles */
};

/* Splits the arguments of an instruction, in either the shell's form or JSON's. */
static char **split_words(const char *arguments)
{
    g_autoptr(cJSON) list = json_parse(arguments, -1, NULL);
    char **words = NULL;
    if (!cJSON_IsArray(list))
        return g_shell_parse_argv(arguments, NULL, &words, NULL) ? words : g_new0(char *, 1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    json_foreach (word, list)
        g_strv_builder_add(builder, cJSON_IsString(word) ? word->valuestring : "");
    return g_strv_builder_end(builder);
}

/* Fills in $NAME, ${NAME} and ${NAME:-default}. A name that only the base image could define stays
 * as it is, unless it is `extended`, as in `ENV LIST=$LIST:more`. */
static char *expand(struct dockerfile *self, const char *text, const char *extended)
{
    g_autoptr(pattern) reference =
        pattern_new("\\$(?|(\\w+)|\\{(\\w+)(?::-([^$}]*+))?\\})", 0, NULL);
    GString *expanded = g_string_new(NULL);
    size_t length = strlen(text), done = 0, start = 0, end = 0;
    while (self->substituted <= DOCKERFILE_LIMIT &&
           pattern_next(reference, text, (gssize)length, &start, &end)) {
        g_autofree char *name = pattern_group(reference, 1), *usual = pattern_group(reference, 2);
        const char *value = g_hash_table_lookup(self->values, name) ?: usual;
        if (!value && !text_equal(name, extended))
            continue;
        g_string_append_len(expanded, text + done, (gssize)(start - done));
        g_string_append(expanded, value ?: "");
        self->substituted += strlen(value ?: "");
        done = end;
    }
    return g_string_free(g_string_append(expanded, text + done), false);
}

/* Variables that lead to the image's own programs would be wrong here. */
static void set_variable(struct dockerfile *self, const char *name, const char *text, bool is_env)
{
    char *value = expand(self, text, name);
    g_hash_table_insert(self->values, g_strdup(name), value);
    if (is_env && !strchr(value, '$') &&
        !pattern_occurs("^(?:PATH|(?:\\w+_)?HOME|VIRTUAL_ENV|GOROOT)$", name))
        json_set(self->folder->variables, name, json_string(value));
}

static void read_variables(struct dockerfile *self, char **words, bool is_env)
{
    if (is_env && words[0] && !strchr(words[0], '=')) {
        g_autofree char *value = g_strjoinv(" ", words + 1);
        set_variable(self, words[0], value, is_env);
        return;
    }
    for (; *words; words++) {
        g_auto(GStrv) parts = g_strsplit(*words, "=", 2);
        if (parts[0] && parts[1])
            set_variable(self, parts[0], parts[1], is_env);
    }
}

/* A folder's content goes into the destination. A file becomes it, unless that is a folder. */
static bool place(struct task_folder *self, const char *name, const char *destination,
                  bool into_folder, GError **error)
{
    g_autofree char *source = task_folder_find(self, name);
    g_autofree char *context = task_folder_find(self, "environment");
    if (!source || !path_is_within(source, context))
        return error_set(error, "%s: the Dockerfile copies %s, which is not in environment/",
                         self->path, name);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *inside = g_build_filename(destination, base, NULL);
    bool is_file = !g_file_test(source, G_FILE_TEST_IS_DIR);
    task_folder_place(self, source, into_folder && is_file ? inside : destination);
    return true;
}

static bool place_matches(struct task_folder *self, const char *wildcard, const char *destination,
                          bool into_folder, GError **error)
{
    g_autofree char *top = g_regex_escape_string(self->path, -1); /* a backslash quotes here too */
    g_autofree char *full = g_build_filename(top, "environment", wildcard, NULL);
    glob_t found = {0};
    bool placed = glob(full, 0, NULL, &found) == 0 || strpbrk(wildcard, "*?[") ||
                  error_set(error, "%s: the Dockerfile copies %s, which is not in environment/",
                            self->path, wildcard);
    for (size_t i = 0; placed && i < found.gl_pathc; i++)
        placed = place(self, found.gl_pathv[i] + strlen(self->path) + 1, destination, into_folder,
                       error);
    globfree(&found);
    return placed;
}

/* Whether the image would have a folder there. */
static bool is_folder(const struct dockerfile *self, const char *path)
{
    g_autofree char *escaped = pattern_escape(path);
    g_autofree char *source = g_strdup_printf("\\bmkdir [^;&\\n]*(?<= )%s(?:[\\s/;&]|$)", escaped);
    g_autoptr(pattern) made = pattern_new(source, 0, NULL);
    return text_equal(path, self->folder->workspace) || g_file_test(path, G_FILE_TEST_IS_DIR) ||
           (made && pattern_find(made, self->skipped->str, (gssize)self->skipped->len, 0));
}

static bool read_copy(struct dockerfile *self, const char *arguments, GError **error)
{
    struct task_folder *folder = self->folder;
    while (g_str_has_prefix(arguments, "--")) {
        arguments += strcspn(arguments, " \t");
        arguments += strspn(arguments, " \t");
    }
    g_auto(GStrv) words = split_words(arguments);
    guint count = g_strv_length(words);
    if (count < 2)
        return error_set(error, "%s: the Dockerfile has a COPY with no destination", folder->path);
    g_autofree char *last = expand(self, words[count - 1], NULL);
    g_autofree char *destination = g_canonicalize_filename(last, folder->workspace ?: "/");
    bool into_folder = count > 2 || g_str_has_suffix(last, "/") || g_str_has_suffix(last, ".") ||
                       is_folder(self, destination);
    for (guint i = 0; i + 1 < count; i++) {
        g_autofree char *wildcard = expand(self, words[i], NULL);
        if (!place_matches(folder, wildcard, destination, into_folder, error))
            return false;
    }
    return true;
}

static void begin_stage(struct dockerfile *self)
{
    struct task_folder *folder = self->folder;
    g_hash_table_remove_all(self->values);
    g_array_set_size(folder->placements, 0);
    g_clear_pointer(&folder->workspace, g_free);
    cJSON_Delete(folder->variables);
    folder->variables = json_object(NULL);
}

static bool read_instruction(struct dockerfile *self, const char *keyword, const char *arguments,
                             GError **error)
{
    g_auto(GStrv) words = split_words(arguments);
    bool copies = text_is_among(keyword, "COPY|ADD");
    if (copies && !pattern_occurs("--from=|://|<<", arguments))
        return read_copy(self, arguments, error);
    if (copies || text_equal(keyword, "RUN")) {
        g_autofree char *expanded = expand(self, arguments, NULL);
        g_string_append_printf(self->skipped, "%s\n", expanded);
        self->folder->skipped_commands++;
    } else if (text_equal(keyword, "FROM")) {
        begin_stage(self);
    } else if (text_is_among(keyword, "ENV|ARG")) {
        read_variables(self, words, text_equal(keyword, "ENV"));
    } else if (text_equal(keyword, "WORKDIR") && words[0]) {
        g_autofree char *before = self->folder->workspace, *path = expand(self, words[0], NULL);
        self->folder->workspace = g_canonicalize_filename(path, before ?: "/");
    }
    return true;
}

bool dockerfile_read(struct task_folder *folder, const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, DOCKERFILE_LIMIT, error);
    if (!text)
        return false;

    /* Comments, the breaks of continued lines, and all of a here-document but its "<<". */
    g_autoptr(GRegex) no_instruction =
        g_regex_new("^[ \\t]*#.*\\n|\\\\[ \\t]*\\n|(<<)-?[\"']?(\\w+)[\"']?(?s:.*?)^\\t*\\2$",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *joined = g_regex_replace(no_instruction, text, -1, 0, "\\1", 0, error);
    if (!joined)
        return false;
    g_auto(GStrv) lines = g_strsplit(joined, "\n", -1);
    g_autoptr(GString) skipped = g_string_new(NULL);
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct dockerfile self = {folder, skipped, values};
    for (char **line = lines; *line; line++) {
        size_t length = strcspn(g_strstrip(*line), " \t");
        g_autofree char *keyword = g_ascii_strup(*line, (gssize)length);
        if (!read_instruction(&self, keyword, g_strchug(*line + length), error))
            return false;
        if (self.substituted > DOCKERFILE_LIMIT)
            return error_set(error, "%s: its variables expand to over 1 MiB: shorten them", path);
    }
    return true;
}
