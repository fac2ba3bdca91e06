/* Where a message is written: the editor, with earlier messages and completion around it. */
#pragma once

#include "agent/ui/terminal/input/editor.h"
#include "agent/ui/terminal/input/menu.h"
#include "base/json.h"

/* What the menu under the editor lists. */
enum offer { OFFER_NOTHING, OFFER_COMMANDS, OFFER_FILES, OFFER_TYPED };

struct composer {
    struct editor editor;
    const char *directory;

    GPtrArray *typed; /* earlier messages */
    guint recalled;   /* how far back the one in the editor is; 0: it is the draft */
    char *draft;      /* put aside while going through them */

    enum offer offer;
    struct menu *menu; /* of what is on offer, or NULL */
    char *listed;      /* the folder of the files on offer, as typed */
    cJSON *commands;
};

/* Borrows `directory`. */
void composer_init(struct composer *composer, const char *directory);
void composer_clear(struct composer *composer);

/* Takes the list of session_commands, or NULL, to complete from. */
void composer_set_commands_take(struct composer *composer, cJSON *commands);

/* Acts on a key; false if it means nothing here. Sets `message` if the key sends one. */
bool composer_press(struct composer *composer, const char *key, const char *text, char **message);

/* Puts `text` in front of what is being written. */
void composer_prepend(struct composer *composer, const char *text);

/* Appends the editor, with `hint` if it is empty, then `footer` or what is on offer. */
void composer_draw(struct composer *composer, GString *out, const char *hint, const char *footer,
                   int width, int height);
