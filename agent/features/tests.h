/* The session's test command, for front ends. Call these between turns. */
#pragma once

#include "agent/session/session.h"

/* The one that was given, or else found for the working folder. Borrowed until the next turn, or
 * NULL if there is none. */
const char *session_test_command(struct session *session);

/* Whether that command may run. One that was found needs the same approval as any other. */
bool session_may_test(struct session *session, GError **error);

/* For the rest of the session, across a resume too. NULL or "" turns the tests off. */
void session_set_test_command(struct session *session, const char *command);

/* Runs the tests now, and returns the summary for the caller to show and free. */
char *session_run_tests(struct session *session, GError **error);
