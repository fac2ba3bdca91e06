/* Tools, and the set of them that a session offers. A tool is a const descriptor in a file of its
 * own, and one table of parameters gives both its JSON Schema and its validation. */
#pragma once

#include "base/json.h"

struct history;
struct workspace;

/* The permissions check each PARAM_URL as a fetch, and each PARAM_PATH as the effects say. */
enum param_type { PARAM_STRING, PARAM_PATH, PARAM_URL, PARAM_INTEGER, PARAM_BOOLEAN, PARAM_LIST };
enum param_need { PARAM_OPTIONAL, PARAM_REQUIRED };

struct param {
    const char *name;
    enum param_type type;
    enum param_need need;
    const char *help;          /* NULL where the name says it all */
    const char *choices;       /* a string's only values, as "list|stop" */
    const struct param *items; /* a list holds objects with these members; NULL: strings */
};

enum effect {
    EFFECT_READS = 1,    /* the files that its PARAM_PATH arguments name */
    EFFECT_WRITES = 2,   /* likewise */
    EFFECT_RUNS = 4,     /* the shell command in its "command" argument */
    EFFECT_EXTERNAL = 8, /* whatever another program does with it */
};

struct tool_call {
    const struct tool *tool;
    const char *id;
    cJSON *arguments; /* checked against the parameters; a hook may change members */
    cJSON *details;   /* starts empty, and is logged with the result but not sent to the model */
    void *data;       /* as given to toolbox_add */
    struct workspace *workspace;
    struct history *history;
    cJSON *images; /* starts empty; see tool_add_image */
};

struct tool {
    const char *name;
    const char *help;
    const struct param *params; /* ends with {0} */
    const cJSON *schema;        /* instead of `params`, for a tool that checks its own arguments */
    enum effect effects;

    /* Appends the result to `out`. A failure's message, which the model gets after `out`, says what
     * to do next. */
    bool (*run)(struct tool_call *call, GString *out, GError **error);

    /* Optional: a unified diff of what the call would do. It fails as `run` would. */
    char *(*preview)(struct tool_call *call, GError **error);

    /* Optional: the caller's list of the names by which a rule such as task(explore) covers the
     * call, or NULL. */
    GStrv (*names)(const struct tool_call *call);

    /* Optional, for a tool whose calls in one reply run side by side. Its `run` then only accepts a
     * call. This waits until any accepted call has finished, gives its result as `run` would, and
     * returns it. Without `may_start`, one that has not begun fails at once. */
    struct tool_call *(*next_finished)(void *data, bool may_start, GString *out, GError **error);

    /* Optional: the result of a call that an earlier process began and did not see the end of. */
    bool (*recover)(struct tool_call *call, GString *out, GError **error);

    /* Instead of `run`, for a tool that stands for others. It gives the call its real tool, data
     * and arguments before any hook sees it. */
    bool (*resolve)(struct tool_call *call, GError **error);
};

/* An absent argument gives NULL, the fallback, or false. */
const char *tool_string(const struct tool_call *call, const char *name);
gint64 tool_integer(const struct tool_call *call, const char *name, gint64 fallback);
bool tool_boolean(const struct tool_call *call, const char *name);

/* Announces output of a call that is still running. `text` is valid UTF-8. */
void tool_progress(const struct tool_call *call, const char *text);

/* Has the result show an image, and appends a line to `out` that calls it `name`. It refuses one
 * that is damaged, too large or no PNG, JPEG, GIF or WebP, and more than one request can hold. */
bool tool_add_image(struct tool_call *call, GString *out, const char *name, const void *data,
                    size_t length, GError **error);

/* Whether `arguments` fit; null counts as absent. The error shows a correct call. */
bool tool_check(const struct tool *tool, const cJSON *arguments, GError **error);

/* A correct call with placeholders, such as read {"file_path": "..."}. */
char *tool_example(const struct tool *tool);

/* The call in a line, such as its command or its path. */
char *tool_summary(const struct tool *tool, const cJSON *arguments);

typedef struct toolbox toolbox;
struct toolbox *toolbox_new(void);
void toolbox_free(struct toolbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(toolbox, toolbox_free)

/* Both are borrowed for the toolbox's life. */
void toolbox_add(struct toolbox *self, const struct tool *tool, void *data);

/* The same for a tool that can be found and called, but is not in the order or in a request. */
void toolbox_add_unlisted(struct toolbox *self, const struct tool *tool, void *data);

void toolbox_remove(struct toolbox *self, const struct tool *tool);

/* By exact name, or by place in the order added; NULL if there is none. */
const struct tool *toolbox_find(const struct toolbox *self, const char *name);
const struct tool *toolbox_at(const struct toolbox *self, size_t index);
void *toolbox_data(const struct toolbox *self, const struct tool *tool);

/* [{"name", "description", "parameters", "strict"}], where "strict" says that the schema is ours
 * and a service may enforce it. Borrowed. Each tool is as it was when it was added. */
const cJSON *toolbox_describe(const struct toolbox *self);
