/* The tools of the user's MCP servers, offered as mcp__SERVER__TOOL. */
#pragma once

#include "tools/tool.h"

struct mcp_limits {
    double start_seconds, call_seconds; /* 0: none */
    const size_t *result_bytes;         /* read at each call, as it follows the model's window */
};

struct mcp *mcp_new(const struct mcp_limits *limits);
void mcp_free(struct mcp *self); /* ends the servers */

/* Starts the servers of an "mcpServers" object in `root`, all at once, and adds their tools. One
 * that cannot be used costs a warning and no more. */
void mcp_start(struct mcp *self, const cJSON *servers, const char *root, struct toolbox *tools,
               struct history *log);

/* `entry` is a member of `servers`. */
bool mcp_is_disabled(const cJSON *entry);
