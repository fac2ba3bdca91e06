#include "agent/ui/terminal/slash.h"

#include "agent/features/tests.h"

static bool run(struct chat *chat, const char *command, GError **error)
{
    bool off = text_equal(command, "off");
    if (command)
        session_set_test_command(chat->session, off ? NULL : command);
    if (off)
        return chat_say(chat, "No tests will be run in this session.");
    g_autofree char *digest = session_run_tests(chat->session, error);
    return digest && chat_say(chat, "%s", digest);
}

const struct slash slash_test = {
    .arguments = "[COMMAND]",
    .summary = "Run the tests; COMMAND becomes the test command, and off ends testing",
    .run = run,
};
