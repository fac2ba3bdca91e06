/* A list to choose from, narrowed by what is typed: completions, earlier prompts, sessions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum menu_matching {
    MATCH_IN_ORDER, /* whatever holds the query, in the order added */
    MATCH_NAMES,    /* the best first */
    MATCH_PATHS,    /* likewise, and the query's letters may be scattered */
};

typedef struct menu menu;
struct menu *menu_new(enum menu_matching matching);
void menu_free(struct menu *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(menu, menu_free)

/* Both are untrusted. `value` is what choosing gives, and `detail` is shown beside it. */
void menu_add(struct menu *self, const char *value, const char *detail);

/* Shows only the items that match, and selects the first. */
void menu_filter(struct menu *self, const char *query);

/* Acts on a key that moves the selection; false for any other. */
bool menu_press(struct menu *self, const char *key);

/* The selected item, borrowed; NULL if none is shown. */
const char *menu_value(const struct menu *self);

/* Appends at most `height` styled rows around the selection. */
void menu_draw(const struct menu *self, GString *out, int width, int height);
