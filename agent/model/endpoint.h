/* The URL, the headers and the body of a request to a model. No I/O. Results are the caller's. */
#pragma once

#include "agent/model/model.h"

char *endpoint_url(const struct model *model);

/* "Name: value" lines, ending with NULL. `query` is NULL unless the request is for a reply. */
char **endpoint_headers(const struct model *model, const struct query *query);

/* The wire format for `view`, which is the constrained one where native calls do not work. */
const struct wire *endpoint_wire(const struct model *model, const struct view *view);

char *endpoint_body(struct model *model, const struct query *query);
