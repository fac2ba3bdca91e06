#include "agent/ui/terminal/slash.h"

#include "agent/features/goal.h"

static char *set_goal(struct session *session, const char *argument, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\s+--verify[= ]\\s*", argument, 0, 0);
    if (parts[1] && parts[2]) {
        error_set(error, "Give --verify once; join several commands with &&.");
        return NULL;
    }
    /* No shell has read this line, so quotes around the whole command are ours to remove. */
    g_auto(GStrv) words = NULL;
    bool one_word = parts[1] && g_shell_parse_argv(parts[1], NULL, &words, NULL) && !words[1];
    return session_set_goal(session, parts[0], one_word ? words[0] : parts[1], NULL, error);
}

static bool run(struct chat *chat, const char *argument, GError **error)
{
    if (text_equal(argument, "clear"))
        session_clear_goal(chat->session);
    if (!argument || text_equal(argument, "clear")) {
        g_autofree char *description = session_describe_goal(chat->session);
        return chat_say(chat, "%s", description);
    }
    g_autofree char *prompt = text_equal(argument, "resume")
                                  ? session_resume_goal(chat->session, error)
                                  : set_goal(chat->session, argument, error);
    return prompt && chat_turn(chat, prompt, error);
}

const struct slash slash_goal = {
    .arguments = "[OBJECTIVE]",
    .summary = "Work until the tests, or --verify CMD, pass",
    .run = run,
};
