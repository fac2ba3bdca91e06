#include "agent/model/reply_builder.h"

#include "base/pattern.h"
#include "base/text.h"

#define THINK "<think>"
#define END_THINK "</think>"

static void call_free(void *pointer)
{
    struct partial_call *call = pointer;
    g_string_free(call->id, true);
    g_string_free(call->name, true);
    g_string_free(call->arguments, true);
    cJSON_Delete(call->extra);
    g_free(call);
}

struct reply_builder *reply_builder_new(void)
{
    struct reply_builder *self = g_new0(struct reply_builder, 1);
    self->text = g_string_new(NULL);
    self->reasoning = g_string_new(NULL);
    self->block = g_string_new(NULL);
    self->signature = g_string_new(NULL);
    self->calls = g_ptr_array_new_with_free_func(call_free);
    self->native = json_object(NULL);
    self->usage = json_object(NULL);
    return self;
}

void reply_builder_free(struct reply_builder *self)
{
    g_string_free(self->text, true);
    g_string_free(self->reasoning, true);
    g_string_free(self->block, true);
    g_string_free(self->signature, true);
    g_ptr_array_unref(self->calls);
    cJSON_Delete(self->native);
    cJSON_Delete(self->parts);
    cJSON_Delete(self->usage);
    g_free(self->refusal);
    g_free(self);
}

struct partial_call *reply_builder_open_call(struct reply_builder *self, gint64 index)
{
    struct partial_call *call = g_new(struct partial_call, 1);
    *call =
        (struct partial_call){index, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
    g_ptr_array_add(self->calls, call);
    return call;
}

struct partial_call *reply_builder_find_call(const struct reply_builder *self, gint64 index)
{
    for (guint i = self->calls->len; i-- > 0;)
        if (((struct partial_call *)self->calls->pdata[i])->index == index)
            return self->calls->pdata[i];
    return NULL;
}

void reply_builder_add_arguments(struct partial_call *call, const cJSON *piece)
{
    g_autofree char *printed = piece && !cJSON_IsString(piece) ? json_print(piece) : NULL;
    if (piece)
        g_string_append(call->arguments, printed ? printed : piece->valuestring);
}

size_t reply_builder_bytes(const struct reply_builder *self)
{
    size_t bytes = self->text->len + self->reasoning->len;
    for (guint i = 0; i < self->calls->len; i++)
        bytes += ((struct partial_call *)self->calls->pdata[i])->arguments->len;
    return bytes;
}

void reply_builder_count(struct reply_builder *self, const char *name, double count)
{
    if (count < 1e12 && (count > 0 || (count == 0 && !json_get(self->usage, name))))
        json_set(self->usage, name, json_number(count));
}

void reply_builder_break(GString *text)
{
    while (text->len && !g_str_has_suffix(text->str, "\n\n"))
        g_string_append_c(text, '\n');
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \n");
}

bool reply_builder_is_thinking(const struct reply_builder *self)
{
    const char *start = skip_space(self->text->str);
    return !self->reasoning->len && !strncmp(start, THINK, strnlen(start, strlen(THINK)));
}

/* Some templates open the tag themselves. Then the closing tag counts only if the text does not
 * merely hold it: in code, in quotes, in a call or in the middle of a sentence. */
static bool closes_unopened_thoughts(const char *text, const char *tag)
{
    g_autofree char *before = g_strndup(text, tag - text);
    size_t backticks = 0;
    for (const char *at = before; *at; at++)
        backticks += *at == '`';
    return backticks % 2 == 0 &&
           !pattern_occurs("[ \"'(]\\z|\\A\\s*[{[]|<(think>|tool_call|function|invoke)", before);
}

static void move_thoughts(struct reply_builder *self, const char *end, const char *rest)
{
    const char *start = skip_space(self->text->str);
    start += g_str_has_prefix(start, THINK) ? strlen(THINK) : 0;
    g_string_append_len(self->reasoning, start, MAX(end - start, 0));
    g_string_append(self->reasoning, self->reasoning->len ? "" : " ");
    g_string_erase(self->text, 0, rest - self->text->str);
    self->had_thoughts = true;
}

bool reply_builder_separate_thoughts(struct reply_builder *self)
{
    if (self->reasoning->len)
        return false;
    const char *text = self->text->str;
    size_t from = self->searched - MIN(self->searched, strlen(END_THINK) - 1);
    const char *tag = strstr(text + MIN(from, self->text->len), END_THINK);
    self->searched = tag ? G_MAXSIZE : MAX(self->searched, self->text->len);
    if (!tag || !(reply_builder_is_thinking(self) || closes_unopened_thoughts(text, tag)))
        return false;
    move_thoughts(self, tag, tag + strlen(END_THINK));
    return true;
}

static cJSON *unless_blank(const GString *text)
{
    return text_is_blank(text->str) ? NULL : json_string(text->str);
}

cJSON *reply_builder_finish(struct reply_builder *self)
{
    const char *end = self->text->str + self->text->len;
    if (reply_builder_is_thinking(self) && strstr(self->text->str, THINK))
        move_thoughts(self, end, end);
    if (self->had_thoughts)
        g_string_erase(self->text, 0, strspn(self->text->str, "\n"));
    g_autoptr(cJSON) calls = json_array(NULL), extras = json_object(NULL);
    g_autoptr(cJSON) native = json_copy(self->native);
    for (guint i = 0; i < self->calls->len; i++) {
        const struct partial_call *call = self->calls->pdata[i];
        json_append(calls,
                    json_object("id", unless_blank(call->id), "name", json_string(call->name->str),
                                "raw", json_string(call->arguments->str), NULL));
        g_autofree char *place = g_strdup_printf("%u", i);
        json_set(extras, place, json_copy(call->extra));
    }
    cJSON *reply =
        json_object("text", unless_blank(self->text), "reasoning", unless_blank(self->reasoning),
                    "finish", json_string(self->refused ? "refusal" : self->finish), "usage",
                    json_copy(self->usage), "refusal", json_string(self->refusal), "parts",
                    self->had_thoughts ? NULL : json_copy(self->parts), NULL);
    json_set(native, "extras", json_first(extras) ? g_steal_pointer(&extras) : NULL);
    json_set(reply, "calls", json_first(calls) ? g_steal_pointer(&calls) : NULL);
    json_set(reply, "native", json_first(native) ? g_steal_pointer(&native) : NULL);
    return reply;
}
