#include "base/text.h"
#include "bench/tasks/rest/hard/predictor/work.h"

static cJSON *predict_plain_list(struct work *work, const struct requirement *entity,
                                 int id G_GNUC_UNUSED)
{
    return predict_list(work, entity, NULL, 0);
}

static const struct route {
    const char *method;
    bool has_id;
    const char *last;    /* the path's part after the entity and any id */
    enum hard_kind kind; /* what the entity must have */
    int status;
    predict_function *answer;
} routes[] = {
    {"GET", false, NULL, KIND_ENTITY, 200, predict_plain_list},
    {"POST", false, NULL, KIND_ENTITY, 201, predict_create},
    {"GET", true, NULL, KIND_ENTITY, 200, predict_read},
    {"PATCH", true, NULL, KIND_ENTITY, 200, predict_update},
    {"DELETE", true, NULL, KIND_ENTITY, 204, predict_delete},
    {"GET", false, "summary", KIND_SUMMARY, 200, predict_summary},
    {"GET", false, "trash", KIND_TRASH, 200, predict_trash},
    {"POST", false, "import", KIND_IMPORT, 201, predict_import},
    {"GET", true, "history", KIND_HISTORY, 200, predict_history},
    {"POST", true, "restore", KIND_TRASH, 200, predict_restore},
    {"POST", true, "lock", KIND_LOCK, 200, predict_lock},
    {"POST", true, "unlock", KIND_LOCK, 200, predict_unlock},
    {"POST", true, "copy", KIND_COPY, 201, predict_copy},
    {"POST", true, "transfer", KIND_TRANSFER, 200, predict_transfer},
};

static bool route_entity(struct work *work, const struct requirement *entity, char **parts)
{
    struct prediction *result = work->result;
    bool has_id = *parts && g_ascii_isdigit(**parts);
    int id = has_id ? (int)g_ascii_strtoll(*parts, NULL, 10) : 0;
    const char *last = parts[has_id];
    for (const struct route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
        if (text_equal(route->method, work->call->method) && route->has_id == has_id &&
            text_equal(route->last, last) && spec_find(work->spec, route->kind, entity)) {
            result->status = route->status;
            result->body = route->answer(work, entity, id);
            return true;
        }
    }
    requirements_foreach (nested, work->spec->of_kind[KIND_NESTED]) {
        if (has_id && nested->link->target == entity && text_equal(nested->entity->plural, last)) {
            result->status = 200;
            result->body = predict_list(work, nested->entity, nested->link, id);
            return true;
        }
    }
    return false;
}

static void run_batch(struct work *work, const struct requirement *batch)
{
    const cJSON *operations = json_get(work->call->body, "operations");
    struct prediction *result = work->result;
    int count = cJSON_GetArraySize(operations);
    work_refuse_if(work, count < 1 || count > batch->number, 422);
    cJSON *results = json_array(NULL);
    result->status = 200;
    result->body = json_object("results", results, NULL);
    for (int i = 0; i < count && !result->refusal_count; i++) {
        const cJSON *operation = cJSON_GetArrayItem(operations, i);
        struct api_call call = *work->call;
        call.method = json_get_text(operation, "method");
        call.path = json_get_text(operation, "path");
        call.body = json_get(operation, "body");
        call.if_match = (int)json_get_int(operation, "if_match", 0);
        struct prediction one = predict_call(work->spec, work->store, &call);
        json_append(results, json_object("status", json_number(one.status), "body",
                                         one.body ?: cJSON_CreateNull(), NULL));
        for (int j = 0; j < one.refusal_count; j++) {
            work_refuse_if(work, true, one.refusals[j]);
            result->index = i;
        }
    }
}

static void route(struct work *work, const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path + 1, "/", -1);
    const struct requirement *entity = spec_entity_at(work->spec, parts[0]);
    const struct requirement *batch = spec_find(work->spec, KIND_BATCH, NULL);
    work_refuse_if(work, !work->call->user && spec_find(work->spec, KIND_USERS, NULL), 401);
    if (batch && text_equal(path, "/batch")) {
        run_batch(work, batch);
    } else if (!entity || !route_entity(work, entity, parts + 1)) {
        work_refuse_if(work, true, 404);
        work_refuse_if(work, true, 405);
    }
}

struct prediction predict_call(const struct spec *wanted, struct row_store *store,
                               const struct api_call *call)
{
    g_auto(GStrv) halves = g_strsplit(call->path, "?", 2);
    g_autoptr(GHashTable) query = g_uri_parse_params(halves[1] ?: "", -1, "&", 0, NULL);
    bool is_dry = spec_find(wanted, KIND_DRY_RUN, NULL) &&
                  text_equal(g_hash_table_lookup(query, "dry_run"), "true");
    struct api_call heeded = *call;
    if (is_dry)
        heeded.key = NULL;

    bool writes = !text_equal(call->method, "GET");
    struct row_store scratch;
    if (writes)
        row_store_copy(&scratch, store);
    struct prediction result = {.index = -1};
    route(&(struct work){wanted, writes ? &scratch : store, &heeded, query, &result}, halves[0]);
    if (result.refusal_count)
        g_clear_pointer(&result.body, cJSON_Delete);
    if (writes && !result.refusal_count && !is_dry) {
        row_store_clear(store);
        *store = scratch;
    } else if (writes) {
        row_store_clear(&scratch);
    }
    return result;
}
