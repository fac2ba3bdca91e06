/* What the gate does about file content that no call names: it closes files to Stamina's own
 * readers, and keeps redaction informed of what a command could print. */
#include "agent/permissions/gate.h"

#include "base/read_gate.h"
#include "base/secret.h"
#include "feedback/permissions/command_output.h"
#include "feedback/permissions/sensitive_paths.h"
#include "tools/shell/shell.h"

/* Resolving each file's path in full would double the time of a search. */
static bool is_real_path(struct gate *gate, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_str_equal(folder, gate->real_folder) && !realpath(folder, gate->real_folder))
        *gate->real_folder = '\0';
    return g_str_equal(folder, gate->real_folder) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool allows(const char *path, void *data)
{
    struct gate *gate = data;
    bool plainly_open = !path_may_hold_secrets(path) &&
                        !permissions_restrict(&gate->permissions, path) && is_real_path(gate, path);
    return plainly_open || !permissions_hide(&gate->permissions, path);
}

static void update(struct gate *gate)
{
    private_files_update(gate->private_files);
    gate->updated_at = g_get_monotonic_time();
}

/* The update after one command also serves for what follows at once. */
static void update_if_stale(void *data)
{
    struct gate *gate = data;
    if (!gate->updated_at || g_get_monotonic_time() - gate->updated_at > G_USEC_PER_SEC)
        update(gate);
}

static void filter_output(GString *text, void **place, void *data)
{
    const struct gate *gate = data;
    if (!*place)
        *place = g_new0(struct output_place, 1);
    if (gate)
        command_output_filter(&gate->permissions, *place, text);
    else
        g_string_truncate(text, 0);
}

static bool has_denied_files(void *data)
{
    const struct gate *gate = data;
    return !rule_list_is_empty(gate->permissions.deny);
}

/* Jobs outlive the gate by a moment, and what they print then is dropped. */
static void stop_filtering(void *shell)
{
    shell_set_filter(shell, &(struct shell_filter){.apply = filter_output});
}

void gate_guard_reads(struct gate *gate)
{
    secret_conceal_all(); /* what the user let an earlier session read */
    gate->private_files = private_files_new(&gate->permissions);
    private_files_read_nearest(gate->private_files);
    read_gate_add(allows, update_if_stale, gate);
    struct shell *shell = session_own(gate->session, gate->session->shell, stop_filtering);
    shell_set_filter(shell, &(struct shell_filter){filter_output, has_denied_files, gate});
}

void gate_reveal_files(struct gate *gate, const struct decision *decided)
{
    for (guint i = 0; i < decided->files_read->len; i++)
        private_files_reveal(gate->private_files, decided->files_read->pdata[i]);
}

enum verdict gate_after_tool(struct hook_event *event, void *data)
{
    struct gate *gate = data;
    *gate->real_folder = '\0';
    if (event->call->tool->effects & (EFFECT_READS | EFFECT_WRITES)) {
        update_if_stale(gate);
    } else {
        update(gate);
        command_output_filter(&gate->permissions, &(struct output_place){0}, event->output);
    }
    return VERDICT_PASS;
}
