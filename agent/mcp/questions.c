/* What a server may need from the user: a sign-in, or the answers to a form (elicitation). */
#include "agent/mcp/parts.h"

#include "base/wait.h"

enum { MESSAGE_LIMIT = 400, HINT_LIMIT = 200 };

bool mcp_ask_to_sign_in(void *session, const struct mcp_server *server)
{
    static const struct choice choices[] = {
        {'y', CHOICE_ALLOW_ONCE, "yes, in the browser"}, {'n', CHOICE_REJECT, "no"}, {0}};
    g_autofree char *title = g_strdup_printf("The MCP server %s needs a sign-in for this. Sign in?",
                                             server->settings.name);
    return session_ask(session, &(struct question){title, .choices = choices}) == 0;
}

static char *hint_for(const cJSON *field)
{
    const cJSON *options = json_get(field, json_get(field, "enum") ? "enum" : "oneOf");
    g_autofree char *kind = options ? json_print(options) : g_strdup(json_get_text(field, "type"));
    g_autofree char *hint = g_strdup_printf(
        "%s (%s)", json_get_text(field, json_get(field, "description") ? "description" : "title"),
        kind);
    return text_one_line(hint, HINT_LIMIT);
}

/* JSON with comments, for the user to edit. A field starts with its default, or null. */
static char *draft_for(const cJSON *schema)
{
    GString *draft = g_string_new("{\n");
    const cJSON *fields = json_get(schema, "properties");
    json_foreach (field, cJSON_IsObject(fields) ? fields : NULL) {
        g_autoptr(cJSON) key = json_string(field->string);
        g_autofree char *name = json_print(key), *value = json_print(json_get(field, "default"));
        g_autofree char *hint = hint_for(field);
        g_string_append_printf(draft, "  // %s\n  %s: %s,\n", hint, name, value);
    }
    return g_string_free(g_string_append(draft, "}\n"), false);
}

static cJSON *read_answers(const char *draft, const cJSON *schema, GError **error)
{
    g_autoptr(cJSON) typed = json_parse_relaxed(draft, error), answers = json_object(NULL);
    if (!typed)
        return NULL;
    json_foreach (answer, cJSON_IsObject(typed) ? typed : NULL)
        if (!cJSON_IsNull(answer))
            json_set(answers, answer->string, json_copy(answer));
    json_foreach (name, json_get(schema, "required")) {
        if (cJSON_IsString(name) && !json_member(answers, name->valuestring)) {
            error_set(error, "\"%.60s\" needs a value", name->valuestring);
            return NULL;
        }
    }
    return g_steal_pointer(&answers);
}

/* Nothing is sent that the user has not just seen. */
cJSON *mcp_ask_to_fill_form(void *session, const char *server, const cJSON *form)
{
    static const struct choice choices[] = {{'y', CHOICE_ALLOW_ONCE, "yes, send this"},
                                            {'e', CHOICE_EDIT, "edit the answers"},
                                            {'n', CHOICE_REJECT, "no"},
                                            {0}};
    const cJSON *schema = json_get(form, "requestedSchema");
    g_autofree char *message = text_one_line(json_get_text(form, "message"), MESSAGE_LIMIT);
    g_autofree char *draft = draft_for(schema);
    while (schema) {
        g_autoptr(GError) error = NULL;
        g_autoptr(cJSON) answers = read_answers(draft, schema, &error);
        g_autofree char *edited = NULL;
        g_autofree char *title = g_strdup_printf("The MCP server %s asks: %s%s%s", server, message,
                                                 error ? " - " : "", error ? error->message : "");
        const struct choice *offered = answers ? choices : choices + 1;
        int index =
            session_ask_to_edit(session, &(struct question){title, draft, NULL, offered}, &edited);
        if (index == NO_ANSWER || offered[index].kind == CHOICE_REJECT)
            break;
        if (offered[index].kind == CHOICE_ALLOW_ONCE)
            return json_object("action", json_string("accept"), "content",
                               g_steal_pointer(&answers), NULL);
        text_assign(&draft, edited);
    }
    return json_object("action", json_string(wait_interrupted() ? "cancel" : "decline"), NULL);
}
