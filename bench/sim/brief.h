/* What a request for a summary asks for, read from its words outside the transcript. */
#pragma once

#include "bench/sim/request.h"

enum topic { TOPIC_RETIRED, TOPIC_RULES, TOPIC_WORK, TOPIC_SCHEMA, TOPICS };

struct brief {
    GPtrArray *headings;  /* whole lines, in order; at least one */
    guint places[TOPICS]; /* the heading that suits each topic best */
    size_t byte_limit;    /* as stated in words or tokens, or else G_MAXSIZE */
    char *names;          /* a list that it says to mention, or NULL */
    char *retired_by;     /* what joins a rule to its revocation, if it shows a form for that */
};

void brief_init(struct brief *brief, const struct request *request);
void brief_clear(struct brief *brief);
