/* The permission mode, as /mode and Shift-Tab change it. */
#pragma once

#include "agent/session.h"
#include "agent/ui/terminal/menu.h"

const char *mode_of(const struct session *session);
bool mode_set(struct session *session, const char *name, GError **error);
void mode_cycle(struct session *session);
struct menu *mode_menu(void);
