/* A session as a document. What a rewind took back is left out; what compaction dropped is not. */
#pragma once

#include "context/log/history.h"

enum block_kind { BLOCK_TURN, BLOCK_USER, BLOCK_REPLY, BLOCK_LINE, BLOCK_DETAIL, BLOCK_DIFF };

/* Both texts are valid UTF-8 with no control characters, and a title is one line. */
struct block {
    enum block_kind kind;
    const char *title, *body;
    bool failed;
};

struct export_format {
    void (*begin)(GString *out, const char *title);
    void (*add)(GString *out, const struct block *block);
    void (*add_image)(GString *out, const char *data_url);
    const char *end;
};

extern const struct export_format export_markdown, export_html;

/* Writes the document to `fd` an event at a time. False, with errno set, if a write failed. */
typedef bool exporter(struct history *history, int fd);

/* For an exporter: writes `out` and empties it, unless `*fault` is set. That is an errno, or 0. */
bool export_flush(GString *out, int fd, int *fault);

exporter export_atif;

/* The exporter for a format's name or a file's extension, in any letter case, or NULL. */
exporter *exporter_named(const char *name);

/* The one that the extension of `path` names. By default, and for NULL, it is Markdown. */
exporter *exporter_for_file(const char *path);
