/* A command's output, as a terminal would show it, filtered and redacted, in bounded space: its
 * head and tail in memory, and the whole of it, up to a cap, in a file that is made only once it is
 * long, and kept only if something was left out. */
#pragma once

#include "base/excerpt.h"
#include "base/secret/redactor.h"
#include "tools/shell/exec/screen.h"
#include "tools/shell/shell.h"

#include <stdbool.h>

enum { CAPTURE_FILE_LIMIT = 16 << 20 };

struct capture {
    struct screen *screen;             /* points back here, so a capture is never moved */
    GString *unscanned;                /* the start of a line, or the latest of a flood */
    const struct shell_filter *filter; /* borrowed; it need have no `apply` */
    void *filter_state;
    struct redactor redactor;
    struct excerpt unread;
    const char *folder; /* borrowed; NULL for no file */
    GString *early;     /* all of it, until there is a file */
    char *path;
    int fd;
    guint64 total, saved;
    bool cited; /* the file has been named to a reader */
};

void capture_init(struct capture *capture, const struct shell_filter *filter, const char *folder,
                  size_t shown);
void capture_clear(struct capture *capture);

void capture_append(struct capture *capture, const char *bytes, size_t length);

/* What came since the last call, as valid UTF-8. If that is cut, a last line names the file. Until
 * the output has `ended`, what may be the start of a secret is left for the next call. */
char *capture_read(struct capture *capture, bool ended);
