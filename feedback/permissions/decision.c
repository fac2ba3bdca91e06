#include "feedback/permissions/check.h"

void check_refuse_take(struct check *check, char *why)
{
    if (!check->decision->refusal)
        check->decision->refusal = g_steal_pointer(&why);
    g_free(why);
}

void check_deny(struct check *check, const char *rule)
{
    if (!rule || check->decision->refusal)
        return;
    check->decision->denied_by = rule;
    check->decision->refusal = g_strdup_printf("the user's rule %s denies it", rule);
}

void check_ask_take(struct check *check, char *rule, char *reason)
{
    struct decision *result = check->decision;
    check->exact |= !rule;
    if (rule && !g_ptr_array_find_with_equal_func(result->suggested_rules, rule, g_str_equal, NULL))
        g_ptr_array_add(result->suggested_rules, g_steal_pointer(&rule));
    if (!result->ask_reason)
        result->ask_reason = g_steal_pointer(&reason);
    g_free(rule);
    g_free(reason);
}

const char *permissions_match(struct rule_list *rules, const struct tool_call *call,
                              bool *uncertain)
{
    /* With every file allowed, only a command that cannot be followed is asked about. */
    g_autoptr(rule_list) files = rule_list_new("/");
    rule_list_add_take(files, "read", "read", NULL);
    rule_list_add_take(files, "edit", "edit", NULL);
    struct permissions only = {.mode = MODE_AUTO,
                               .allow = files,
                               .deny = rules,
                               .workspace = call->workspace,
                               .own_folder = "/"};
    g_autoptr(decision) decided = permissions_decide(&only, call);
    *uncertain = decided->ask_reason && call->tool->effects & EFFECT_RUNS;
    return decided->denied_by;
}

static void check_ask_rules(struct check *check, const struct tool_call *call)
{
    struct rule_list *rules = check->permissions->ask;
    struct decision *result = check->decision;
    bool uncertain = false;
    const char *rule =
        rules && !rule_list_is_empty(rules) ? permissions_match(rules, call, &uncertain) : NULL;
    if (!rule && !uncertain)
        return;
    g_free(result->ask_reason);
    result->ask_reason = rule ? g_strdup_printf("the rule %s asks about it", rule)
                              : g_strdup("the ask rules cannot tell all that it runs");
    result->routine = false;
    result->by_ask_rule = true;
}

struct decision *permissions_decide(const struct permissions *self, const struct tool_call *call)
{
    const struct tool *tool = call->tool;
    struct check check = {self, g_new0(struct decision, 1)};
    check.decision->suggested_rules = g_ptr_array_new_with_free_func(g_free);
    check.decision->files_read = g_ptr_array_new_with_free_func(g_free);
    if (self->mode == MODE_READ_ONLY && (tool->effects & ~(EFFECT_READS | EFFECT_RUNS)))
        check.decision->refusal = g_strdup("this session is read-only, so use the tools that read, "
                                           "and describe any change instead of making it");
    check_deny(&check, rule_list_match_tool(self->deny, tool->name));
    g_auto(GStrv) names = tool->names ? tool->names(call) : NULL;
    for (char **name = names; name && *name; name++)
        check_deny(&check, rule_list_match_name(self->deny, tool->name, *name));

    for (const struct param *param = tool->params; param && param->name; param++) {
        if (param->type == PARAM_URL)
            check_url(&check, tool_string(call, param->name),
                      json_get_bool(call->details, "redirected"));
        if (param->type == PARAM_PATH && (tool->effects & (EFFECT_READS | EFFECT_WRITES)))
            check_path(&check, tool->effects & EFFECT_WRITES, tool_string(call, param->name));
    }
    if (tool->effects & EFFECT_RUNS) {
        check_command(&check, tool_string(call, "command"));
        /* For a rule that spans parts, such as bash(curl * | sh). */
        check_deny(&check, rule_list_match_part(self->deny, tool_string(call, "command")));
    }
    if ((tool->effects & EFFECT_EXTERNAL) && self->mode != MODE_AUTO)
        check_ask_take(&check, g_strdup(tool->name), g_strdup("another program carries it out"));
    if (rule_list_match_tool(self->allow, tool->name))
        g_clear_pointer(&check.decision->ask_reason, g_free);
    check_ask_rules(&check, call);
    return check.decision;
}

void decision_free(struct decision *self)
{
    g_free(self->refusal);
    g_free(self->ask_reason);
    g_ptr_array_unref(self->suggested_rules);
    g_ptr_array_unref(self->files_read);
    g_free(self);
}
