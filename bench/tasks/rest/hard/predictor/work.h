/* One request being worked out. A check that fails only notes its status and the work goes on, so
 * that every error which applies is found; predict.c then discards its changes. */
#pragma once

#include "bench/tasks/rest/hard/predictor/predictor.h"

enum { LOCK_SECONDS = 300, RATE_SECONDS = 60 };

struct work {
    const struct spec *spec;
    struct row_store *store;
    const struct api_call *call;
    GHashTable *query;
    struct prediction *result;
};

/* rows.c. All that it returns is borrowed, but for work_normalize's and row_show's. */
void row_store_copy(struct row_store *self, const struct row_store *source);

/* Notes that `status` is a right answer. */
void work_refuse_if(struct work *work, bool condition, int status);

/* Whether there are users, and the request's is no admin. */
bool work_by_member(const struct work *work);

/* Whether it has an owner, and the request is another member's. */
bool row_is_foreign(const struct work *work, const struct row *row);
bool row_is_visible(const struct work *work, const struct row *row);
bool row_is_frozen(const struct work *work, const struct row *row);
const char *row_lock_holder(const struct work *work, const struct row *row);

/* The present row that the caller can see, or NULL. */
struct row *row_find_visible(const struct work *work, const struct requirement *entity, int id);

/* A field's value; NULL for null. `row_number` gives 0 for it. */
const cJSON *row_value(const struct work *work, const struct row *row,
                       const struct requirement *field);
int row_number(const struct work *work, const struct row *row, const struct requirement *field);

/* The present row that a link names, or NULL. */
struct row *row_follow(const struct work *work, const struct row *row,
                       const struct requirement *link);

/* In lower case, without spaces at its ends. */
char *work_normalize(const char *text);

/* The record as the caller is shown it. */
cJSON *row_show(const struct work *work, const struct row *row);

/* rules.c: refuses if the row breaks a rule on one record, or any row a rule among records. */
void row_check_rules(struct work *work, const struct row *row);
void work_check_among_rows(struct work *work);
void row_check_gate(struct work *work, const struct row *row);

/* reads.c. Each gives the body of the answer. `link` and `parent` make a list nested. */
cJSON *predict_list(struct work *work, const struct requirement *entity,
                    const struct requirement *link, int parent);
cJSON *predict_read(struct work *work, const struct requirement *entity, int id);
cJSON *predict_summary(struct work *work, const struct requirement *entity, int id);
cJSON *predict_trash(struct work *work, const struct requirement *entity, int id);
cJSON *predict_history(struct work *work, const struct requirement *entity, int id);

/* writes.c: what the endpoints are made of. row_add_history takes `changes`. */
enum waiver { WAIVE_NOTHING, WAIVE_WORKFLOW, WAIVE_OWNER };
struct row *row_create(struct work *work, const struct requirement *entity, const cJSON *body,
                       enum waiver waiver);
void row_update(struct work *work, struct row *row, const cJSON *body, enum waiver waiver);
void row_delete(struct work *work, struct row *row);
void work_check_body(struct work *work, const struct requirement *entity, const cJSON *body);
void row_take_flag(struct work *work, const struct row *row);
void row_add_history(const struct work *work, struct row *row, const char *action, cJSON *changes);

/* endpoints.c: the writes. Each gives the body of the answer. */
typedef cJSON *predict_function(struct work *work, const struct requirement *entity, int id);
predict_function predict_create, predict_update, predict_delete, predict_restore, predict_lock,
    predict_unlock, predict_copy, predict_transfer, predict_import;
