/* When checkpoints are taken. The one before a turn runs while the model thinks. */
#include "feedback/checkpoint/checkpoints.h"
#include "tools/workspace.h"

static enum verdict before_turn(struct hook_event *event, void *checkpoints)
{
    checkpoints_begin(checkpoints, CHECKPOINT_BEFORE, event->text);
    return VERDICT_PASS;
}

static void cover_paths(struct checkpoints *checkpoints, const struct tool_call *call)
{
    for (const struct param *param = call->tool->params; param && param->name; param++) {
        if (param->type != PARAM_PATH || !tool_string(call, param->name))
            continue;
        g_autofree char *path = workspace_resolve(call->workspace, tool_string(call, param->name));
        g_autofree char *real = realpath(path, NULL);
        checkpoints_cover(checkpoints, real ? real : path);
    }
}

static enum verdict before_tool(struct hook_event *event, void *checkpoints)
{
    const struct tool_call *call = event->call;
    if (call->tool->effects & ~EFFECT_READS)
        checkpoints_wait(checkpoints);
    if (call->tool->effects & EFFECT_WRITES)
        cover_paths(checkpoints, call);
    return VERDICT_PASS;
}

static enum verdict after_turn(G_GNUC_UNUSED struct hook_event *event, void *checkpoints)
{
    checkpoints_begin(checkpoints, CHECKPOINT_AFTER, NULL);
    checkpoints_wait(checkpoints);
    return VERDICT_PASS;
}

const struct hook checkpoints_hook = {
    .name = "checkpoints",
    .order = ORDER_CHECKPOINTS,
    .on[HOOK_TURN_START] = before_turn,
    .on[HOOK_BEFORE_TOOL] = before_tool,
    .on[HOOK_TURN_END] = after_turn,
};
