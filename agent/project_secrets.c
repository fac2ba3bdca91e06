#include "agent/project_secrets.h"

#include "base/read_gate.h"

static void ignore(G_GNUC_UNUSED struct frontend *self, G_GNUC_UNUSED const cJSON *event)
{
}

/* Opens a new session that is never written. What redaction learns from it outlasts it. */
bool project_secrets_load(const struct options *options, const struct history *history,
                          GError **error)
{
    const char *worked_in = json_get_text(history_setup(history), "directory");
    struct options fresh = *options;
    fresh.resume = NULL;
    fresh.resume_latest = false;
    if (g_file_test(worked_in, G_FILE_TEST_IS_DIR))
        fresh.directory = (char *)worked_in;
    struct frontend silent = {ignore};
    g_autoptr(session) session = session_open(&fresh, &silent, SESSION_READ, error);
    if (session)
        read_gate_prepare();
    return session != NULL;
}
