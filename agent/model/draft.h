/* A reply while it arrives. */
#pragma once

#include "base/json.h"

struct draft_call {
    gint64 index; /* the stream's name for it, which need not be its place */
    GString *id, *name, *arguments;
    cJSON *extra; /* opaque, to be sent back */
};

struct draft {
    GString *text, *reasoning;
    GPtrArray *calls;
    GString *block, *signature; /* of the part that is open, where parts are sent back one by one */
    cJSON *native;
    cJSON *usage;       /* as in a reply event */
    const char *finish; /* NULL until the reply is whole; "overflow" if the window ended it */
    bool refused;       /* the text is a refusal, whatever `finish` says */
    bool closed;        /* nothing more will follow, not even usage */
};

typedef struct draft draft;
struct draft *draft_new(void);
void draft_free(struct draft *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(draft, draft_free)

struct draft_call *draft_open_call(struct draft *self, gint64 index);

/* The last call opened with `index`, or NULL. */
struct draft_call *draft_find_call(const struct draft *self, gint64 index);

/* Adds to a call's arguments, which some servers send as an object instead of as text. */
void draft_add_arguments(struct draft_call *call, const cJSON *piece);

/* Of its text, its reasoning and its calls' arguments. */
size_t draft_bytes(const struct draft *self);

/* Sets a member of the usage. Zero never replaces a count. */
void draft_count(struct draft *self, const char *name, double count);

/* The members of a reply event, with calls as repair_reply takes them. */
cJSON *draft_to_reply(struct draft *self);
