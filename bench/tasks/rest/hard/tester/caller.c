#include "bench/tasks/rest/hard/tester/caller.h"

#include "base/text.h"

enum { FIRST_SECOND = 1000, SHOWN_REQUESTS = 14 };

/* The test's earlier requests come first, since its failure may rest on any of them. */
static void fail(struct caller *self, char *expected, char *got)
{
    GString *requests = g_string_new(NULL);
    guint first = self->sent->len > SHOWN_REQUESTS ? self->sent->len - SHOWN_REQUESTS : 0;
    if (first)
        g_string_append_printf(requests, "(%u earlier requests)", first);
    for (guint i = first; i < self->sent->len; i++)
        g_string_append_printf(requests, "%s%s", requests->len ? "\n            " : "",
                               (char *)self->sent->pdata[i]);
    self->test->passed = false;
    self->test->request = g_string_free(requests, false);
    self->test->expected = expected;
    self->test->got = got;
}

static bool is_met(const struct prediction *expected, const struct client_reply *reply)
{
    if (!expected->refusal_count)
        return reply->status == expected->status &&
               (!expected->body || cJSON_Compare(expected->body, reply->json, true));
    bool allowed = false;
    for (int i = 0; i < expected->refusal_count; i++)
        allowed |= reply->status == expected->refusals[i];
    return allowed && json_get_string(reply->json, "error") &&
           (expected->index < 0 || json_get_number(reply->json, "index", -1) == expected->index);
}

static char *described(const struct prediction *expected)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < expected->refusal_count; i++)
        g_string_append_printf(text, "%s%d", i ? " or " : "", expected->refusals[i]);
    if (expected->index >= 0) {
        g_string_append_printf(text, " {\"error\": \"any message\", \"index\": %d}",
                               expected->index);
    } else if (expected->refusal_count) {
        g_string_append(text, " {\"error\": \"any message\"}");
    } else {
        g_autofree char *body = expected->body ? json_print(expected->body) : NULL;
        g_string_append_printf(text, "%d%s%s", expected->status, body ? " " : "", body ?: "");
    }
    return g_string_free(text, false);
}

static GStrv headers_of(const struct caller *self, const struct api_call *call)
{
    GPtrArray *headers = g_ptr_array_new();
    if (call->user) {
        g_ptr_array_add(headers, g_strconcat("X-User: ", call->user, NULL));
        g_ptr_array_add(headers, g_strconcat("X-Role: ", call->admin ? "admin" : "member", NULL));
    }
    if (call->now && self->spec->of_kind[KIND_TIMESTAMPS]->len)
        g_ptr_array_add(headers, g_strdup_printf("X-Now: %d", call->now));
    if (call->if_match)
        g_ptr_array_add(headers, g_strdup_printf("If-Match: %d", call->if_match));
    if (call->key)
        g_ptr_array_add(headers, g_strconcat("Idempotency-Key: ", call->key, NULL));
    g_ptr_array_add(headers, NULL);
    return (GStrv)g_ptr_array_free(headers, false);
}

static void check(struct caller *self, const struct api_call *call,
                  const struct prediction *expected)
{
    if (!self->test->passed)
        return;
    g_auto(GStrv) headers = headers_of(self, call);
    g_autofree char *body = call->body ? json_print(call->body) : NULL;
    struct client_reply reply =
        client_send(self->client, call->method, call->path, (const char *const *)headers, body);
    bool met = is_met(expected, &reply) && !self->client->given_up;
    g_autofree char *names = g_strjoinv(", ", headers);
    GString *line = g_string_new(reply.request);
    if (*names)
        g_string_append_printf(line, " (%s)", names);
    if (met)
        g_string_append_printf(line, " -> %d", reply.status);
    g_ptr_array_add(self->sent, g_string_free(line, false));
    if (!met)
        fail(self, g_strdup(self->client->given_up) ?: described(expected),
             client_reply_describe(&reply));
    client_reply_clear(&reply);
}

void caller_init(struct caller *self, const struct spec *wanted, struct client *client,
                 struct test *test, int seed)
{
    *self = (struct caller){wanted,
                            client,
                            test,
                            .rng = rng_new(wanted->timeline->seed, "probe", seed),
                            .sent = g_ptr_array_new_with_free_func(g_free),
                            .user = ADMIN,
                            .now = FIRST_SECOND};
    row_store_init(&self->store);
    check(self, &(struct api_call){"POST", "/reset"},
          &(struct prediction){.index = -1, .status = 204});
}

void caller_clear(struct caller *self)
{
    row_store_clear(&self->store);
    g_ptr_array_unref(self->sent);
}

bool caller_has(const struct caller *self, enum hard_kind kind, const struct requirement *entity)
{
    return spec_find(self->spec, kind, entity);
}

int caller_version(const struct caller *self, const struct requirement *entity, int id)
{
    const struct row *row = row_store_find(&self->store, entity, id);
    return !caller_has(self, KIND_VERSION, entity) ? 0 : row ? row->version : 1;
}

static int version_to_send(const struct caller *self, const char *method, const char *path)
{
    if (self->if_match || !text_is_among(method, "PATCH|DELETE"))
        return MAX(self->if_match, 0);
    g_auto(GStrv) parts = g_strsplit(path + 1, "/", 2);
    return caller_version(self, spec_entity_at(self->spec, parts[0]),
                          (int)g_ascii_strtoll(parts[1], NULL, 10));
}

int caller_send(struct caller *self, const char *method, cJSON *body, const char *path, ...)
{
    va_list arguments;
    va_start(arguments, path);
    g_autofree char *full = g_strdup_vprintf(path, arguments);
    va_end(arguments);
    const char *user = caller_has(self, KIND_USERS, NULL) ? self->user : NULL;
    const struct api_call call = {method,
                                  full,
                                  body,
                                  user,
                                  text_equal(user, ADMIN),
                                  self->now++,
                                  version_to_send(self, method, full),
                                  self->key};
    self->if_match = 0;
    self->key = NULL;

    struct prediction expected = predict_call(self->spec, &self->store, &call);
    check(self, &call, &expected);
    int id = (int)json_get_int(expected.body, "id", 0);
    cJSON_Delete(expected.body);
    cJSON_Delete(body);
    return id;
}

void caller_restart(struct caller *self)
{
    if (!self->test->passed)
        return;
    g_ptr_array_add(self->sent, g_strdup("(the server is killed, and started again)"));
    char *trouble = client_restart(self->client);
    if (trouble)
        fail(self, g_strdup(self->client->given_up), feedback_line_take(trouble));
}
