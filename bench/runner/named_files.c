#include "bench/runner/named_files.h"

#include "base/file.h"
#include "base/pattern.h"
#include "bench/tasks/task.h"

enum { FILE_LIMIT = 16 << 20 };

cJSON *named_file_checksum(const char *path)
{
    g_autoptr(GString) bytes = file_read(path, FILE_LIMIT, NULL);
    return bytes ? identity_checksum_take(json_string_take(g_compute_checksum_for_string(
                       G_CHECKSUM_SHA256, bytes->str, (gssize)bytes->len)))
                 : NULL;
}

/* A path may follow "exec:" or "KEY=", be quoted, and have the program's own arguments after it.
 * The system's interpreters and libraries are left out, since its updates change them. */
static void add_paths_in(cJSON *files, const char *word)
{
    g_autoptr(pattern) absolute =
        pattern_new("(?|'(/[^']+)'|\"(/[^\"]+)\"|(?<![^\\s=:,])(/[^\\s,]+))", 0, NULL);
    for (size_t start, end = 0; pattern_next(absolute, word, -1, &start, &end);) {
        g_autofree char *path = pattern_group(absolute, 1);
        if (!pattern_occurs("^/(bin|etc|lib|proc|sys|usr/(bin|lib))/", path))
            json_set(files, path, named_file_checksum(path));
    }
}

cJSON *named_files_checksums(const cJSON *agent, const cJSON *arguments)
{
    const char *folder = json_get_string(agent, "folder");
    cJSON *files = json_object(NULL);
    json_foreach (word, arguments) {
        const char *path = strchr(word->valuestring, '/');
        add_paths_in(files, word->valuestring);
        if (path && strchr(path, ' ')) /* one that is the rest of the word needs no quotes */
            json_set(files, path, named_file_checksum(path));
    }
    json_foreach (word, folder ? json_get(agent, "next") : NULL) {
        if (g_str_has_prefix(word->valuestring, "{{folder}}/")) {
            g_autofree char *path = g_strconcat(folder, strchr(word->valuestring, '/'), NULL);
            json_set(files, path, named_file_checksum(path));
        }
    }
    return files;
}
