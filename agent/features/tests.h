/* The session's test command, for front ends. Call these between turns. */
#pragma once

#include "agent/session.h"

/* Borrowed, or NULL if there is none. */
const char *session_test_command(struct session *session);

/* For the rest of the session, across a resume too. NULL or "" turns the tests off. */
void session_set_test_command(struct session *session, const char *command);

/* Runs the tests now, and returns the digest for the caller to show and free. With no command the
 * error suggests one. */
char *session_run_tests(struct session *session, GError **error);
