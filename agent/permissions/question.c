/* The question about a call, and what follows from each answer. */
#include "agent/permissions/gate.h"

#include "agent/features/mode.h"
#include "base/escape_invisible.h"
#include "base/text.h"
#include "base/wait.h"
#include "feedback/permissions/approvals.h"

enum { RULES_SHOWN = 70, REASON_SHOWN = 200 };

static char *join(const GPtrArray *list)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)list->pdata[i]);
    return g_string_free(text, false);
}

/* NULL if nothing would spare the user this question in future. */
static char *always_label(const struct decision *decided)
{
    if (decided->by_ask_rule)
        return NULL;
    if (!decided->ask_reason)
        return decided->needs_review ? g_strdup("allow all edits from now on (mode ask)") : NULL;
    g_autofree char *listed = join(decided->suggested_rules);
    if (decided->suggested_rules->len == 1 &&
        (strlen(listed) > RULES_SHOWN || strchr(listed, '\n')))
        return g_strdup("always allow exactly this");
    g_autofree char *shown = escape_invisible(listed);
    return g_strconcat("always allow ", shown, NULL);
}

static const char *reason_for(const struct decision *decided)
{
    return decided->ask_reason     ? decided->ask_reason
           : decided->needs_review ? "the mode is review"
                                   : "a hook asks";
}

static char *title_for(const struct tool_call *call, const struct decision *decided)
{
    bool only_review = decided->needs_review && !decided->ask_reason;
    if (call->tool->effects & EFFECT_RUNS &&
        (only_review || (decided->ask_reason && decided->routine)))
        return g_strdup("Run this command?");
    g_autofree char *summary = tool_summary(call->tool, call->arguments);
    g_autofree char *shown = escape_invisible(only_review ? summary : reason_for(decided));
    g_autofree char *line = text_one_line(shown, REASON_SHOWN);
    return only_review ? g_strdup_printf("Make this change to %s?", line)
                       : g_strdup_printf("Allow %s? (%s)", call->tool->name, line);
}

/* A built-in tool's only argument, such as a URL or a path, needs no JSON around it. */
static char *describe_arguments(const struct tool_call *call)
{
    const cJSON *first = json_first(call->arguments);
    bool is_plain = call->tool->params && cJSON_IsString(first) && !first->next;
    return is_plain ? g_strdup(first->valuestring) : json_print_indented(call->arguments);
}

/* False if there is no answer. */
static bool ask(struct gate *gate, const struct hook_event *event, const struct decision *decided,
                const char *diff, enum choice_kind *answer)
{
    const struct tool_call *call = event->call;
    const char *command = call->tool->effects & EFFECT_RUNS ? tool_string(call, "command") : NULL;
    g_autofree char *arguments = describe_arguments(call);
    g_autofree char *title = event->purpose ? g_strdup(event->purpose) : title_for(call, decided);
    g_autofree char *body = escape_invisible(command ? command : diff ? diff : arguments);
    const char *language = command ? "bash" : diff ? "diff" : NULL;
    g_autofree char *always = always_label(decided);
    struct choice choices[4] = {{'y', CHOICE_ALLOW_ONCE, "yes"},
                                {'a', CHOICE_ALLOW_ALWAYS, always}};
    choices[always ? 2 : 1] = (struct choice){'n', CHOICE_REJECT, "no"};
    int index =
        session_ask(gate->session, &(struct question){title, body, language, choices, call->id});
    if (index != NO_ANSWER)
        *answer = choices[index].kind;
    return index != NO_ANSWER;
}

static void allow_always(struct session *session, const struct decision *decided)
{
    g_autoptr(GError) error = NULL;
    if (decided->ask_reason
            ? !approvals_save(session_project(session), decided->suggested_rules, &error)
            : !session_set_mode(session, mode_name(MODE_ASK), &error))
        history_warn(session->history, "Allowed for this once: %s", error->message);
}

static void explain_silence(struct gate *gate, struct hook_event *event,
                            const struct decision *decided)
{
    const char *why = reason_for(decided);
    hook_note(event,
              "Refused: this needs the user's approval (%s), and there is nobody to ask. Do what "
              "you can without it, and say what is left; the user can run Stamina with --yes.",
              why);
    if (event->purpose)
        return;
    json_set(event->call->details, "needs_approval", json_bool(true));
    if (!gate->warned)
        history_warn(gate->session->history,
                     "Refused a %s call that needs approval (%s): there is no terminal to ask on. "
                     "Pass --yes, or add a rule to permissions.allow.",
                     event->call->tool->name, why);
    gate->warned = true;
}

enum verdict gate_ask_user(struct gate *gate, struct hook_event *event,
                           const struct decision *decided)
{
    /* A change that is bound to fail is not worth a review. */
    struct tool_call *call = event->call;
    g_autoptr(GError) error = NULL;
    g_autofree char *diff = call->tool->preview ? call->tool->preview(call, &error) : NULL;
    if (error && !decided->ask_reason && event->approval != APPROVAL_MUST_ASK) {
        hook_note(event, "%s", error->message);
        return VERDICT_BLOCK;
    }
    json_set(call->details, "hash", NULL); /* the model sees nothing that the preview quoted */
    enum choice_kind answer = CHOICE_REJECT;
    bool answered = ask(gate, event, decided, diff, &answer);
    if (answer == CHOICE_ALLOW_ALWAYS)
        allow_always(gate->session, decided);
    if (answer != CHOICE_REJECT)
        return VERDICT_PASS;

    if (gate->session->redirections.length)
        hook_note(event,
                  "The user declined this call. Their next message says what to do instead.");
    else if (answered)
        hook_note(event, "The user declined this call. Do not try to reach the same end another "
                         "way: go on without it, or ask what they would prefer.");
    else if (wait_interrupted())
        hook_note(event, "The user interrupted before this call ran.");
    else
        explain_silence(gate, event, decided);
    return VERDICT_BLOCK;
}
