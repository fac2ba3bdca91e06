/* When checkpoints are taken. The one before a turn runs while the model thinks. */
#include "feedback/checkpoint/checkpoints.h"
#include "tools/workspace.h"

static enum verdict before_turn(struct hook_event *event, void *checkpoints)
{
    checkpoints_begin(checkpoints, CHECKPOINT_BEFORE, event->text);
    return VERDICT_PASS;
}

static enum verdict before_tool(struct hook_event *event, void *checkpoints)
{
    const struct tool_call *call = event->call;
    if (call->tool->effects & ~EFFECT_READS)
        checkpoints_wait(checkpoints);
    if (!(call->tool->effects & EFFECT_WRITES))
        return VERDICT_PASS;
    for (const struct param *param = call->tool->params; param && param->name; param++) {
        const char *name = param->type == PARAM_PATH ? tool_string(call, param->name) : NULL;
        g_autofree char *path = name ? workspace_resolve(call->workspace, name) : NULL;
        if (path)
            checkpoints_cover(checkpoints, path);
    }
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
