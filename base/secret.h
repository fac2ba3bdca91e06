/* Secrets, and their redaction in whatever goes to a model, a log or an export.
 *
 * A secret is found by its value or by its shape. The values are the API keys, those of the
 * environment's variables whose names mark them as secret, and those that secret/harvest.h finds in
 * files. The shapes are well-known tokens, private keys and passwords in URLs. What is known lasts
 * as long as the process. For output that comes in pieces, see secret/redactor.h. */
#pragma once

#include "base/json.h"

#define SECRET_PLACEHOLDER "[redacted key]"
#define DENIED_PLACEHOLDER "[redacted: from a denied file]"

enum secret_kind {
    SECRET_DENIED_TEXT, /* from a file that the model may not read; other files may hold it too */
    SECRET_VALUE,
    SECRET_API_KEY, /* Stamina's own, which is never revealed */
};

/* Moves a variable out of the environment, wiping it there, and returns its value, which lasts as
 * long as the program. Later calls return it again. NULL if it is unset or blank. */
const char *secret_take(const char *variable);

/* Has a copy of `value`, such as a header's value or the output of a key command, redacted like a
 * key from now on. NULL is ignored, and so is a short stand-in for a key, such as "none". */
void secret_add(const char *value);

/* Replaces each secret in `text` with a placeholder, and says whether there was one. */
bool secret_redact(GString *text);

/* The caller's redacted copy of `text`. */
char *secret_redacted(const char *text);

/* text_clip of such a copy. The end of a secret is not recognised once its start is cut off. */
char *secret_clip(const char *text, size_t limit);

/* The same for text_one_line. */
char *secret_one_line(const char *text, size_t limit);

/* Redacts every string in `json`. In the member named `signed_member`, if any, it replaces known
 * values alone: a service rejects signed text that has changed, and a shape is only a guess. */
void secret_redact_json(cJSON *json, const char *signed_member);

/* Stops redacting the secrets in `text` that are of `kind` or a lesser one. A shape counts as a
 * SECRET_VALUE. secret_conceal_all takes that back. */
void secret_reveal(const char *text, size_t length, enum secret_kind kind);
void secret_conceal_all(void);

/* The same for text that the model wrote: what only has the shape of a secret is its invention. */
void secret_reveal_invented(const char *text);

/* Whether `text` holds a secret, even one that was revealed. */
bool secret_occurs(const char *text);

bool secret_has_placeholder(const char *text);

/* The variables that were taken and all that is known, for another Stamina process to import. The
 * caller's result holds the secrets themselves, so it may only go down a pipe. */
cJSON *secret_export(void);
void secret_import(const cJSON *exported);
