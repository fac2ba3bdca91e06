/* The tools of the user's MCP servers, offered as mcp__SERVER__TOOL. */
#pragma once

#include "tools/tool.h"

/* Both times are in seconds, and 0 means no limit. */
struct mcp *mcp_new(double start_timeout, double call_timeout);
void mcp_free(struct mcp *self); /* ends the servers */

/* Starts the servers of an "mcpServers" object in `root`, all at once, and adds their tools. One
 * that cannot be used costs a warning and no more. */
void mcp_start(struct mcp *self, const cJSON *servers, const char *root, struct toolbox *tools,
               struct history *log);
