/* The status line, and the short forms of numbers that it uses. */
#pragma once

#include "base/json.h"

/* The caller's styled line from session_status. What matters least is left out until it fits. */
char *status_line(const cJSON *status, int width);

/* Such as "950", "12.3k" and "1.2M"; such as "4s", "2m 05s" and "1h 12m". */
void status_append_count(GString *out, double count);
void status_append_duration(GString *out, gint64 seconds);
