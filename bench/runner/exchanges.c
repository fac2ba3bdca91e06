#include "bench/runner/exchanges.h"

#include "base/secret.h"

enum { ID_LENGTH = 16 };

struct exchanges {
    cJSON *entries;
    cJSON *last_messages, *last_request;
    GHashTable *stored; /* ids */
};

struct exchanges *exchanges_new(void)
{
    struct exchanges *self = g_new0(struct exchanges, 1);
    self->entries = json_array(NULL);
    self->stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return self;
}

void exchanges_free(struct exchanges *self)
{
    cJSON_Delete(self->entries);
    cJSON_Delete(self->last_messages);
    cJSON_Delete(self->last_request);
    g_hash_table_unref(self->stored);
    g_free(self);
}

static cJSON *store(struct exchanges *self, cJSON *parts, const cJSON *part)
{
    g_autofree char *text = json_print(part);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
    id[ID_LENGTH] = '\0';
    if (g_hash_table_add(self->stored, g_strdup(id)))
        secret_redact_json(json_set(parts, id, json_copy(part)), NULL);
    return json_string(id);
}

/* Responses calls them "input", which may be one string. */
static cJSON *detach_messages(cJSON *request)
{
    cJSON *messages = cJSON_DetachItemFromObjectCaseSensitive(
        request, json_get(request, "messages") ? "messages" : "input");
    return cJSON_IsArray(messages) ? messages : json_array(messages, NULL);
}

static void add_messages_take(struct exchanges *self, cJSON *entry, cJSON *messages)
{
    const cJSON *message = json_first(messages), *earlier = json_first(self->last_messages);
    int kept = 0;
    for (; message && cJSON_Compare(message, earlier, true); message = message->next, kept++)
        earlier = earlier->next;
    json_set(entry, "kept", json_number(kept));
    cJSON *ids = json_set(entry, "messages", json_array(NULL));
    for (; message; message = message->next)
        json_append(ids, store(self, json_get(entry, "parts"), message));
    cJSON_Delete(self->last_messages);
    self->last_messages = messages;
}

static cJSON *describe_reply(const struct reply *reply)
{
    cJSON *calls = json_array(NULL);
    for (guint i = 0; i < reply->calls->len; i++) {
        const struct reply_call *call = reply->calls->pdata[i];
        json_append(calls, json_object("id", json_string(call->id), "name", json_string(call->name),
                                       "arguments", json_string(call->arguments->str), NULL));
    }
    cJSON *json = json_object(
        "status", json_number((double)reply->status), "complete", json_bool(reply->complete),
        "text", json_string(reply->text->str), "reasoning",
        reply->reasoning->len ? json_string(reply->reasoning->str) : NULL, "calls", calls, "tokens",
        tokens_to_json(&reply->tokens), "error", json_string(reply->error), NULL);
    secret_redact_json(json, NULL);
    return json;
}

cJSON *exchanges_add_take(struct exchanges *self, cJSON *request, const struct reply *reply)
{
    gint64 milliseconds = g_get_real_time() / 1000;
    cJSON *entry = json_append(self->entries, json_object("time", json_number((double)milliseconds),
                                                          "parts", json_object(NULL), NULL));
    add_messages_take(self, entry, detach_messages(request));
    if (request && !cJSON_Compare(request, self->last_request, true))
        json_set(entry, "request", store(self, json_get(entry, "parts"), request));
    cJSON_Delete(self->last_request);
    self->last_request = request;
    json_set(entry, "reply", describe_reply(reply));
    return entry;
}

cJSON *exchanges_steal(struct exchanges *self)
{
    cJSON *entries = self->entries;
    self->entries = json_array(NULL);
    return entries;
}
