/* A reply while it arrives. */
#pragma once

#include "base/json.h"

struct partial_call {
    gint64 index; /* the stream's name for it, which need not be its place */
    GString *id, *name, *arguments;
    cJSON *extra; /* opaque, to be sent back */
};

struct reply_builder {
    GString *text, *reasoning;
    GPtrArray *calls;
    GString *block, *signature; /* of the part that is open, where parts are sent back one by one */
    cJSON *native;              /* what the wire format needs to send the reply back */
    cJSON *parts;               /* as in a reply event, or NULL */
    char *refusal;              /* the provider's reason for one, or NULL */
    cJSON *usage;               /* as in a reply event */
    const char *finish; /* NULL until the reply is whole; "overflow" if the window ended it */
    bool refused;       /* the text is a refusal, whatever `finish` says */
    bool closed;        /* nothing more will follow, not even usage */
    bool had_thoughts;  /* they were moved out of the text */
    size_t searched;    /* bytes of the text that hold no end of thoughts */
};

typedef struct reply_builder reply_builder;
struct reply_builder *reply_builder_new(void);
void reply_builder_free(struct reply_builder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reply_builder, reply_builder_free)

struct partial_call *reply_builder_open_call(struct reply_builder *self, gint64 index);

/* The last call opened with `index`, or NULL. */
struct partial_call *reply_builder_find_call(const struct reply_builder *self, gint64 index);

/* Adds to a call's arguments, which some servers send as an object instead of as text. */
void reply_builder_add_arguments(struct partial_call *call, const cJSON *piece);

/* Of its text, its reasoning and its calls' arguments. */
size_t reply_builder_bytes(const struct reply_builder *self);

/* Sets a member of the usage, unless `count` is negative. Zero never replaces a count. */
void reply_builder_count(struct reply_builder *self, const char *name, double count);

/* Ends the paragraph in `text`, if there is one, so that what comes next does not run into it. */
void reply_builder_break(GString *text);

/* A server with no reasoning parser leaves the model's thoughts in its text, up to </think>. The
 * first call after that tag has arrived moves them to the reasoning, and returns true. */
bool reply_builder_separate_thoughts(struct reply_builder *self);

/* Whether the text so far is such thoughts, as far as its opening tag shows. */
bool reply_builder_is_thinking(const struct reply_builder *self);

/* The members of a reply event, with calls as repair_reply takes them. */
cJSON *reply_builder_finish(struct reply_builder *self);
