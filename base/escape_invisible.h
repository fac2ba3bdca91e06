/* Showing every character of what the user is asked to approve. */
#pragma once

/* The caller's copy of `text`, safe for a terminal, in which whatever one would hide or act on is
 * spelt out, as <U+001B>. Dropping it would turn `echo \a#; rm x` into a comment. */
char *escape_invisible(const char *text);
