#include "agent/model/draft.h"

#include "base/text.h"

static void call_free(void *pointer)
{
    struct draft_call *call = pointer;
    g_string_free(call->id, true);
    g_string_free(call->name, true);
    g_string_free(call->arguments, true);
    cJSON_Delete(call->extra);
    g_free(call);
}

struct draft *draft_new(void)
{
    struct draft *self = g_new0(struct draft, 1);
    self->text = g_string_new(NULL);
    self->reasoning = g_string_new(NULL);
    self->block = g_string_new(NULL);
    self->signature = g_string_new(NULL);
    self->calls = g_ptr_array_new_with_free_func(call_free);
    self->native = json_object(NULL);
    self->usage = json_object(NULL);
    return self;
}

void draft_free(struct draft *self)
{
    g_string_free(self->text, true);
    g_string_free(self->reasoning, true);
    g_string_free(self->block, true);
    g_string_free(self->signature, true);
    g_ptr_array_unref(self->calls);
    cJSON_Delete(self->native);
    cJSON_Delete(self->usage);
    g_free(self);
}

struct draft_call *draft_open_call(struct draft *self, gint64 index)
{
    struct draft_call *call = g_new(struct draft_call, 1);
    *call = (struct draft_call){index, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
    g_ptr_array_add(self->calls, call);
    return call;
}

struct draft_call *draft_find_call(const struct draft *self, gint64 index)
{
    for (guint i = self->calls->len; i-- > 0;)
        if (((struct draft_call *)self->calls->pdata[i])->index == index)
            return self->calls->pdata[i];
    return NULL;
}

void draft_add_arguments(struct draft_call *call, const cJSON *piece)
{
    g_autofree char *printed = piece && !cJSON_IsString(piece) ? json_print(piece) : NULL;
    if (piece)
        g_string_append(call->arguments, printed ? printed : piece->valuestring);
}

size_t draft_bytes(const struct draft *self)
{
    size_t bytes = self->text->len + self->reasoning->len;
    for (guint i = 0; i < self->calls->len; i++)
        bytes += ((struct draft_call *)self->calls->pdata[i])->arguments->len;
    return bytes;
}

void draft_count(struct draft *self, const char *name, double count)
{
    if (count > 0 && count < 1e12)
        json_set(self->usage, name, json_number(count));
}

/* A server with no reasoning parser leaves the model's thoughts at the start of its text. */
static void separate_thoughts(struct draft *self)
{
    const char *start = self->text->str + strspn(self->text->str, " \n");
    if (self->reasoning->len || !g_str_has_prefix(start, "<think>"))
        return;
    start += strlen("<think>");
    const char *end = strstr(start, "</think>");
    g_string_append_len(self->reasoning, start, end ? end - start : -1);
    end = end ? end + strlen("</think>") : start + strlen(start);
    g_string_erase(self->text, 0, end + strspn(end, "\n") - self->text->str);
}

static cJSON *unless_blank(const GString *text)
{
    return text_is_blank(text->str) ? NULL : json_string(text->str);
}

cJSON *draft_to_reply(struct draft *self)
{
    separate_thoughts(self);
    g_autoptr(cJSON) calls = json_array(NULL), native = json_copy(self->native);
    for (guint i = 0; i < self->calls->len; i++) {
        const struct draft_call *call = self->calls->pdata[i];
        json_append(calls,
                    json_object("id", unless_blank(call->id), "name", json_string(call->name->str),
                                "raw", json_string(call->arguments->str), NULL));
        if (call->extra && !json_get(native, "extras"))
            json_set(native, "extras", json_object(NULL));
        g_autofree char *place = g_strdup_printf("%u", i);
        if (call->extra)
            json_set(json_get(native, "extras"), place, json_copy(call->extra));
    }
    cJSON *reply =
        json_object("text", unless_blank(self->text), "reasoning", unless_blank(self->reasoning),
                    "finish", json_string(self->refused ? "refusal" : self->finish), "usage",
                    json_copy(self->usage), NULL);
    json_set(reply, "calls", json_first(calls) ? g_steal_pointer(&calls) : NULL);
    json_set(reply, "native", json_first(native) ? g_steal_pointer(&native) : NULL);
    return reply;
}
