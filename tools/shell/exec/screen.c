/* The screen is one string with a cursor, not a grid, so output with no control character in it
 * costs one copy. A character takes one column, and so does a tab. */
#include "tools/shell/exec/screen.h"

#include <stdbool.h>

enum { ESCAPE = 0x1b, BELL = 7, MOST_STEPS = 500 };

enum state {
    IN_TEXT,
    IN_ESCAPE,   /* after ESC */
    IN_SEQUENCE, /* after ESC [ */
    IN_STRING,   /* after ESC ], as in a title or a link */
};

struct screen {
    GString *text;
    size_t line, cursor; /* offsets: the start of the cursor's line, and the cursor */
    size_t saved;        /* the cursor that ESC 7 saved */
    enum state state;
    guint parameter; /* the first number of the sequence */
    bool parameter_ended;
    screen_sink *sink;
    void *data;
};

struct screen *screen_new(screen_sink *sink, void *data)
{
    struct screen *self = g_new(struct screen, 1);
    *self = (struct screen){g_string_new(NULL), .sink = sink, .data = data};
    return self;
}

void screen_free(struct screen *self)
{
    g_string_free(self->text, true);
    g_free(self);
}

static void scroll_out(struct screen *self, size_t length)
{
    self->sink(self->text->str, length, self->data);
    g_string_erase(self->text, 0, length);
    self->line -= MIN(self->line, length);
    self->cursor -= MIN(self->cursor, length);
    self->saved -= MIN(self->saved, length);
}

void screen_flush(struct screen *self)
{
    scroll_out(self, self->text->len);
}

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t line_start(const struct screen *self, size_t offset)
{
    while (offset && self->text->str[offset - 1] != '\n')
        offset--;
    return offset;
}

static size_t line_end(const struct screen *self)
{
    const char *end = memchr(self->text->str + self->cursor, '\n', self->text->len - self->cursor);
    return end ? (size_t)(end - self->text->str) : self->text->len;
}

static bool at_line_end(const struct screen *self)
{
    return self->cursor == self->text->len || self->text->str[self->cursor] == '\n';
}

/* Where the character at the cursor ends. */
static size_t next_character(const struct screen *self)
{
    size_t offset = self->cursor + 1;
    while (is_continuation(self->text->str[offset]))
        offset++;
    return offset;
}

static void erase(struct screen *self, size_t start, size_t end)
{
    g_string_erase(self->text, start, end - start);
    self->cursor = start;
}

static void put(struct screen *self, char byte)
{
    if (!is_continuation(byte) && !at_line_end(self)) {
        erase(self, self->cursor + 1, next_character(self));
        self->text->str[self->cursor - 1] = byte;
    } else {
        g_string_insert_c(self->text, self->cursor++, byte);
    }
}

static void go_right(struct screen *self, guint steps)
{
    while (steps--) {
        if (at_line_end(self))
            put(self, ' ');
        else
            self->cursor = next_character(self);
    }
}

static void go_left(struct screen *self, guint steps)
{
    while (steps && self->cursor > self->line)
        steps -= !is_continuation(self->text->str[--self->cursor]);
}

/* Both go to the start of the line. */
static void go_up(struct screen *self, guint steps)
{
    while (steps-- && self->line)
        self->line = line_start(self, self->line - 1);
    self->cursor = self->line;
}

static void go_down(struct screen *self, guint steps)
{
    while (steps--) {
        size_t end = line_end(self);
        if (end == self->text->len)
            g_string_append_c(self->text, '\n');
        self->line = self->cursor = end + 1;
    }
}

static void restore_cursor(struct screen *self)
{
    self->cursor = MIN(self->saved, self->text->len);
    self->line = line_start(self, self->cursor);
}

/* Clearing the whole screen is not obeyed: what came before stays in a terminal's scrollback. */
static void run_sequence(struct screen *self, char final)
{
    guint steps = MAX(self->parameter, 1);
    if (final == 'A' || final == 'F') {
        go_up(self, steps);
    } else if (final == 'B' || final == 'E') {
        go_down(self, steps);
    } else if (final == 'C') {
        go_right(self, steps);
    } else if (final == 'D') {
        go_left(self, steps);
    } else if (final == 'G') {
        self->cursor = self->line;
        go_right(self, steps - 1);
    } else if (final == 'K') {
        erase(self, self->parameter ? self->line : self->cursor,
              self->parameter == 1 ? self->cursor : line_end(self));
    } else if (final == 'J' && !self->parameter) {
        erase(self, self->cursor, self->text->len);
    } else if (final == 's') {
        self->saved = self->cursor;
    } else if (final == 'u') {
        restore_cursor(self);
    }
}

static enum state take_text(struct screen *self, char byte)
{
    if (byte == ESCAPE)
        return IN_ESCAPE;
    if (byte == '\r')
        self->cursor = self->line;
    else if (byte == '\n')
        go_down(self, 1);
    else if (byte == '\b')
        go_left(self, 1);
    else
        put(self, byte);
    return IN_TEXT;
}

static enum state take_escape(struct screen *self, char byte)
{
    self->parameter = 0;
    self->parameter_ended = false;
    if (byte == '7' || byte == '8')
        run_sequence(self, byte == '7' ? 's' : 'u');
    if (byte == 'M')
        go_up(self, 1);
    return byte == '[' ? IN_SEQUENCE : byte == ']' ? IN_STRING : byte < '0' ? IN_ESCAPE : IN_TEXT;
}

static enum state take_sequence(struct screen *self, char byte)
{
    if (byte >= '@') {
        run_sequence(self, byte);
        return IN_TEXT;
    }
    self->parameter_ended |= !g_ascii_isdigit(byte);
    if (!self->parameter_ended)
        self->parameter = MIN(self->parameter * 10 + (byte - '0'), MOST_STEPS);
    return IN_SEQUENCE;
}

/* A line's end cancels any sequence, so that a stray ESC cannot hide the rest of the output. */
static enum state take(struct screen *self, char byte)
{
    if (self->state == IN_STRING && byte != '\n' && byte != ESCAPE)
        return byte == BELL ? IN_TEXT : IN_STRING;
    if (self->state == IN_TEXT || !g_ascii_isprint(byte))
        return take_text(self, byte);
    return self->state == IN_ESCAPE ? take_escape(self, byte) : take_sequence(self, byte);
}

static void keep_to_size(struct screen *self)
{
    if (self->text->len > 2 * SCREEN_SIZE)
        scroll_out(self, self->text->len - SCREEN_SIZE);
}

static bool is_plain(const char *bytes, size_t length)
{
    return !memchr(bytes, '\r', length) && !memchr(bytes, ESCAPE, length) &&
           !memchr(bytes, '\b', length);
}

static void append(struct screen *self, const char *bytes, size_t length)
{
    g_string_append_len(self->text, bytes, length);
    self->cursor = self->text->len;
    if (memchr(bytes, '\n', length))
        self->line = line_start(self, self->cursor);
    keep_to_size(self);
}

void screen_write(struct screen *self, const char *bytes, size_t length)
{
    if (self->state == IN_TEXT && self->cursor == self->text->len && is_plain(bytes, length)) {
        append(self, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        self->state = take(self, bytes[i]);
        keep_to_size(self);
    }
}
