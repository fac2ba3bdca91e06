#include "tools/repair/repair.h"

#include "base/error.h"
#include "base/json_compare.h"
#include "base/pattern.h"
#include "base/text.h"
#include "tools/repair/internal.h"

enum { MOST_NOTES = 32 };

void repair_note(cJSON *repairs, const char *format, ...)
{
    if (!repairs || cJSON_GetArraySize(repairs) >= MOST_NOTES)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *note = g_strdup_vprintf(format, values);
    va_end(values);
    if (!json_has_string(repairs, note))
        json_append(repairs, json_string(note));
}

struct repairer {
    const struct toolbox *toolbox;
    const cJSON *tools;
    cJSON *reply, *repairs;
    bool cut_off; /* the reply reached the output limit */
};

static char *explain(const struct repairer *self, const char *name, const char *problem, bool last)
{
    if (self->cut_off && last)
        return g_strdup("This call was cut off at the output limit, so it did not run. Send less "
                        "in one call: for a long file, write a first part and add the rest with "
                        "edits.");
    const struct tool *tool = toolbox_find(self->toolbox, name);
    g_autofree char *example = tool ? tool_example(tool) : NULL;
    return g_strdup_printf("This call did not run, as its arguments cannot be read: %s.%s%s",
                           problem, example ? "\nA correct call: " : "", example ? example : "");
}

/* GLM's arguments can land in the name, as read<arg_key>file_path</arg_key>... */
static cJSON *arguments_in_name(const char *name, GError **error)
{
    g_autofree char *text = g_strconcat("<tool_call>", name, "</tool_call>", NULL), *prose = NULL;
    g_autoptr(cJSON) calls = repair_text_calls(text, false, &prose, error);
    return json_copy(json_get(calls, "0.arguments"));
}

static cJSON *read_arguments(const struct repairer *self, const cJSON *call, GError **error)
{
    const char *raw = json_get_text(call, "raw"), *name = json_get_text(call, "name");
    if (self->cut_off && !call->next && text_is_blank(raw))
        return NULL;
    g_autoptr(cJSON) arguments = repair_json_arguments(raw, self->repairs, error);
    if (arguments && !arguments->child && strstr(name, "<arg_key>"))
        return arguments_in_name(name, error);
    return g_steal_pointer(&arguments);
}

static void repair_call(const struct repairer *self, cJSON *call)
{
    g_autoptr(GError) error = NULL;
    cJSON *arguments = json_get(call, "arguments");
    if (!arguments)
        arguments = json_set(call, "arguments", read_arguments(self, call, &error));
    const char *name = json_get_text(call, "name");
    const cJSON *tool = repair_find_tool(self->tools, name);
    if (tool && !json_is(tool, "name", name)) {
        g_autofree char *brief = text_one_line(name, 40);
        repair_note(self->repairs, "%s as %s", brief, json_get_text(tool, "name"));
        name = json_set(call, "name", json_copy(json_get(tool, "name")))->valuestring;
    }
    if (!arguments) {
        const char *problem = error ? error->message : "they are malformed";
        json_set(call, "error", json_string_take(explain(self, name, problem, !call->next)));
        return;
    }
    json_set(call, "raw", NULL);
    repair_arguments(arguments, json_get(tool, "parameters"), self->repairs);
}

/* With no markup at all, JSON is a call only if it is the whole reply and names our tools. */
static cJSON *bare_calls(const struct repairer *self, const char *text)
{
    g_autoptr(cJSON) calls = json_array(NULL);
    text += strspn(text, " \t\r\n");
    if (g_str_has_prefix(text, "```"))
        text += strcspn(text, "\n");
    while (text[strspn(text, " \t\r\n`")]) {
        g_autoptr(cJSON) json = repair_json_value(&text, NULL, NULL);
        const cJSON *item = cJSON_IsArray(json) ? json->child : json;
        do {
            cJSON *call = json_append(calls, repair_call_object(item));
            if (!call || cJSON_GetArraySize(item) < 2 ||
                !repair_find_tool(self->tools, json_get_text(call, "name")))
                return NULL;
        } while ((item = item->next));
    }
    return calls->child ? g_steal_pointer(&calls) : NULL;
}

/* The start of a bare call, which bare_calls could not read. */
static bool is_broken_bare_call(const struct repairer *self, const char *text)
{
    g_autoptr(pattern) start = pattern_new("\\A\\s*(?:```\\w*\\s*)?(?=\\[?\\s*\\{\\s*\"name\":\\s*"
                                           "\"([^\"]+)\",\\s*\"(?:arguments|parameters)\")",
                                           0, NULL);
    size_t from, json;
    if (!pattern_find(start, text, -1, 0) || !pattern_span(start, 0, &from, &json))
        return false;
    g_autofree char *name = pattern_group(start, 1);
    text += json;
    g_autoptr(cJSON) whole = repair_json_value(&text, NULL, NULL);
    return !whole && repair_find_tool(self->tools, name);
}

static void recover_calls(const struct repairer *self)
{
    bool in_reasoning = text_is_blank(json_get_text(self->reply, "text"));
    const char *field = in_reasoning ? "reasoning" : "text";
    const char *text = json_get_text(self->reply, field);
    g_autofree char *prose = NULL;
    g_autoptr(GError) error = NULL;
    cJSON *calls = in_reasoning ? NULL : bare_calls(self, text);
    if (!calls && !in_reasoning && strstr(text, "\"name\"") && is_broken_bare_call(self, text))
        error_set(&error, "its JSON is broken or cut off");
    else if (!calls)
        calls = repair_text_calls(text, in_reasoning, &prose, &error);
    if (calls) {
        json_set(self->reply, "calls", calls);
        json_set(self->reply, field, text_is_blank(prose) ? NULL : json_string(prose));
        repair_note(self->repairs, "call written as %s", field);
    } else if (error) {
        json_set(self->reply, "error",
                 json_string_take(g_strdup_printf(
                     "Your reply has a tool call written as text, which did not run: %s. %s To "
                     "quote a call without making it, put it in a code fence.",
                     self->cut_off ? "it was cut off at the output limit" : error->message,
                     self->cut_off ? "Send less in one call."
                                   : "Make the call again, whole, and end your reply with it.")));
    }
}

void repair_reply(const struct toolbox *tools, cJSON *reply)
{
    g_autoptr(cJSON) repairs = json_array(NULL);
    struct repairer self = {tools, toolbox_describe(tools), reply, repairs,
                            json_is(reply, "finish", "length")};
    if (!json_first(json_get(reply, "calls")))
        recover_calls(&self);
    json_foreach (call, json_get(reply, "calls"))
        if (!json_get(call, "error"))
            repair_call(&self, call);
    if (repairs->child)
        json_set(reply, "repairs", g_steal_pointer(&repairs));
}
