/* The steps of repair_reply. None does I/O. Each adds what it changed to `repairs`, a JSON array
 * that may be NULL. */
#pragma once

#include "tools/repair/repair.h"

void repair_note(cJSON *repairs, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads the object or array at *cursor and moves past it. It forgives trailing commas, comments,
 * bare keys, other quotes, Python's constants and raw control characters, but it never closes
 * what was left open. */
cJSON *repair_json_value(const char **cursor, cJSON *repairs, GError **error);

/* A call's arguments as an object, with any code fence or extra JSON encoding removed. */
cJSON *repair_json_arguments(const char *raw, cJSON *repairs, GError **error);

/* The calls that end `text`, as [{"name", "arguments"}], with the rest in *prose. NULL with no
 * error means that no call was meant. With `last_only`, a call that prose follows is ignored. */
cJSON *repair_text_calls(const char *text, bool last_only, char **prose, GError **error);

/* {"name", "arguments"} from an object that spells a call in one of the usual ways, or NULL. */
cJSON *repair_call_object(const cJSON *object);

/* The one of `tools`, from toolbox_describe, that `name` stands for, or NULL. */
const cJSON *repair_find_tool(const cJSON *tools, const char *name);
