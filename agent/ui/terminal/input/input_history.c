#include "agent/ui/terminal/input/input_history.h"

#include "base/file.h"
#include "base/secret.h"

#include <fcntl.h>
#include <unistd.h>

enum { VERSION = 1, LONGEST_SAVED = 64 << 10, TRIM_AT = 1 << 20, FILE_LIMIT = 64 << 20 };

static char *path_for(const char *directory)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, directory, -1);
    g_autofree char *name = g_strdup_printf("typed/%.16s.jsonl", hash);
    return state_path(name);
}

void input_history_add(GPtrArray *typed, const char *text)
{
    char *copy = g_strdup(text);
    guint index;
    if (g_ptr_array_find_with_equal_func(typed, copy, g_str_equal, &index))
        g_ptr_array_remove_index(typed, index);
    g_ptr_array_add(typed, copy);
}

GPtrArray *input_history_load(const char *directory)
{
    GPtrArray *typed = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = path_for(directory);
    g_autoptr(GString) file = file_read(path, FILE_LIMIT, NULL);
    const char *at = file ? file->str : "";
    if (strlen(at) > TRIM_AT) {
        at = strchrnul(at + strlen(at) - TRIM_AT / 2, '\n');
        file_write(path, at, -1, 0600, NULL);
    }
    for (const char *end; (end = strchr(at, '\n')); at = end + 1) {
        g_autoptr(cJSON) entry = json_parse(at, end - at, NULL);
        if (json_get_string(entry, "text"))
            g_ptr_array_add(typed, g_strdup(json_get_string(entry, "text")));
    }
    return typed;
}

/* One appending write, so that sessions side by side lose nothing of each other's. */
void input_history_save(const char *directory, const char *text)
{
    if (strlen(text) > LONGEST_SAVED)
        return;
    g_autofree char *path = path_for(directory);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) entry = json_object("version", json_number(VERSION), "text",
                                         json_string_take(secret_redacted(text)), NULL);
    g_autofree char *json = json_print(entry), *line = g_strconcat(json, "\n", NULL);
    g_mkdir_with_parents(folder, 0700);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0) {
        file_write_fd(fd, line, strlen(line));
        close(fd);
    }
}
