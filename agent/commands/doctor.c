#include "agent/command.h"
#include "agent/model/model.h"
#include "agent/session.h"
#include "base/text.h"

static void print_key(void *pointer, void *json)
{
    static const char *const types[] = {"boolean", "integer", "number", "string", "list", "object"};
    const struct config_key *key = pointer;
    g_autoptr(cJSON) description =
        json_object("key", json_string(key->name), "type", json_string(types[key->type]), "choices",
                    json_string(key->choices), "default", json_string(key->fallback), "help",
                    json_string(key->help), NULL);
    g_autofree char *line = json_print(description);
    if (*(const gboolean *)json)
        puts(line);
    else
        printf("%s (%s%s%s)\n    %s\n", key->name, key->choices ? key->choices : types[key->type],
               key->fallback ? ", by default " : "", key->fallback ? key->fallback : "", key->help);
}

static void describe_model(const struct model *model, GString *out)
{
    g_string_append_printf(out, "model: %s\nservice: %s at %s (%s)\n", model->name, model->service,
                           model->base_url, model->wire->name);
    g_string_append_printf(out, "key: %s\n", model->key ? model->key_variable : "none");
    g_string_append_printf(out, "window: %" G_GINT64_FORMAT " tokens (%s)\n", model->window,
                           model->window_source);
    g_string_append_printf(out, "tool calls: %s\n",
                           model->traits & TRAIT_SCHEMA_CALLS ? "schema" : "native");
    g_string_append_printf(out, "longest reply: %" G_GINT64_FORMAT " tokens\n", model->max_output);
}

/* The lines "name: text" as an object. Those with the same name, or with none, are joined. */
static char *as_json(const char *report)
{
    g_autoptr(cJSON) object = json_object(NULL);
    g_auto(GStrv) lines = g_strsplit(report, "\n", 0);
    const char *name = "";
    for (char **line = lines; *line; line++) {
        char *text = *line, *colon = g_ascii_isalpha(*text) ? strstr(text, ": ") : NULL;
        if (colon) {
            *colon = '\0';
            name = text;
            text = colon + 1;
        }
        const char *earlier = cJSON_GetStringValue(json_member(object, name));
        char *joined = g_strjoin("\n", earlier ? earlier : "", g_strstrip(text), NULL);
        json_set(object, name, json_string_take(g_strstrip(joined)));
    }
    return json_print(object);
}

static int run(const struct command *self, int argc, char **argv)
{
    gboolean keys = false;
    const GOptionEntry own[] = {
        {"keys", 0, 0, G_OPTION_ARG_NONE, &keys, "List every config key instead"},
        {0},
    };
    g_autoptr(options) options = options_parse(self, own, 0, 0, &argc, &argv);
    if (!options)
        return EXIT_USAGE;
    if (keys) {
        g_autoptr(config) config = config_new();
        g_ptr_array_foreach((GPtrArray *)config_keys(config), print_key, &options->json);
        return 0;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_autoptr(GString) out = g_string_new("version: " STAMINA_VERSION "\n");
    if (session_connect(session, &error))
        describe_model(session->model, out);
    session_describe_setup(session, out);
    g_autofree char *report = options->json ? as_json(out->str) : text_for_terminal(out->str);
    puts(g_strchomp(report));
    fflush(stdout);
    return error ? cli_fail(EXIT_USAGE, "%s", error->message) : 0;
}

const struct command command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Show the model, its window, the containment level and the config in force",
    .details = "It exits with 2 if the config is wrong or no model is found.",
    .run = run,
};
