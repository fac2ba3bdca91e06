#include "agent/ui/cli/piped_input.h"

#include "base/bom.h"
#include "base/cli.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"

#include <fcntl.h>
#include <unistd.h>

enum { INPUT_LIMIT = 16 << 20 };

/* Seconds of silence. A parent often leaves a pipe open that it never writes to, but a program that
 * has begun to write may well pause. */
enum { FIRST_TIMEOUT = 2, LATER_TIMEOUT = 15 };

/* nohup leaves standard input open, but not for reading. */
static bool has_input(void)
{
    int flags = fcntl(STDIN_FILENO, F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_WRONLY && !isatty(STDIN_FILENO);
}

static bool read_input(GString *bytes, bool to_end, GError **error)
{
    char block[65536];
    for (ssize_t count = 1; count; g_string_append_len(bytes, block, count)) {
        int timeout = bytes->len ? LATER_TIMEOUT : FIRST_TIMEOUT;
        if (bytes->len > INPUT_LIMIT)
            return error_set(
                error,
                "the input is larger than the limit of 16 MiB. Put it in a file, and name that.");
        if (wait_readable(STDIN_FILENO, wait_deadline(to_end ? 0 : timeout)) != WAIT_READY) {
            if (bytes->len)
                g_string_append(bytes, "\n[The input had not ended, so this may be only a part.]");
            return cli_fail(true,
                            "%s came on stdin for %d s, so going on without it. To wait for its "
                            "end, give - as the last argument",
                            bytes->len ? "no more" : "nothing", timeout);
        }
        if ((count = read(STDIN_FILENO, block, sizeof block)) < 0)
            return error_set_errno(error, "cannot read the input");
    }
    return true;
}

char *prompt_with_input(char **words, bool to_end, GError **error)
{
    guint count = g_strv_length(words);
    bool asked = count && text_equal(words[count - 1], "-");
    g_autoptr(GString) prompt = g_string_new(NULL), input = g_string_new(NULL);
    for (guint i = 0; i < count - asked; i++)
        g_string_append_printf(prompt, "%s%s", i ? " " : "", words[i]);
    if ((asked || has_input()) && !read_input(input, asked || to_end, error))
        return NULL;
    utf16_decode(input);
    /* A log may hold any bytes, but a prompt that is not UTF-8 was saved wrongly. */
    if (prompt->len) {
        g_autofree char *valid = g_utf8_make_valid(input->str, input->len);
        g_string_assign(input, valid);
    }
    g_autofree char *text = file_decode_text(input, "the prompt", error);
    if (!text)
        return NULL;
    if (!text_is_blank(text))
        g_string_append_printf(prompt, "%s%s", prompt->len ? "\n\n" : "", text);
    return g_strchomp(g_utf8_make_valid(prompt->str, prompt->len));
}
