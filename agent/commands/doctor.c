#include "agent/command.h"
#include "agent/model/probe.h"
#include "agent/session/session.h"
#include "agent/ui/cli/batch.h"
#include "agent/ui/cli/print.h"
#include "base/git/libgit2.h"
#include "base/libcurl.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"

static void print_key(void *pointer, void *json)
{
    static const char *const types[] = {"boolean", "integer", "number", "string", "list", "object"};
    const struct config_key *key = pointer;
    g_autoptr(cJSON) description =
        json_object("key", json_string(key->name), "type", json_string(types[key->type]), "choices",
                    json_string(key->choices), "default", json_string(key->fallback), "help",
                    json_string(key->help), NULL);
    if (*(const gboolean *)json)
        print_json(description);
    else
        printf("%s (%s%s%s)\n    %s\n", key->name, key->choices ? key->choices : types[key->type],
               key->fallback ? ", by default " : "", key->fallback ? key->fallback : "", key->help);
}

static void describe_model(const struct model *model, GString *out)
{
    g_autofree char *url = url_without_query(model->base_url);
    g_string_append_printf(out, "model: %s\nservice: %s at %s (%s)\n", model->name,
                           model->provider->name, url, model->wire->name);
    g_string_append_printf(out, "key: %s\n",
                           model->credentials.key ? credentials_source(&model->credentials)
                                                  : "none");
    json_foreach (header, model->credentials.headers)
        g_string_append_printf(out, "%s%s%s",
                               header == model->credentials.headers->child ? "headers: " : "",
                               header->string, header->next ? ", " : "\n");
    g_string_append_printf(out, "window: %" G_GINT64_FORMAT " tokens (%s)\n", model->window,
                           model->window_source);
    g_string_append_printf(out, "tool calls: %s\n",
                           model->quirks & QUIRK_SCHEMA_CALLS ? "schema" : "native");
    g_string_append_printf(out, "longest reply: %" G_GINT64_FORMAT " tokens\n", model->max_output);
    const struct prices *prices = &model->prices;
    if (prices->input > 0 || prices->output > 0)
        g_string_append_printf(out,
                               "prices: $%g input, $%g cached, $%g output for a million tokens\n",
                               prices->input, prices->cached, prices->output);
}

/* Prints the lines "name: text" as an object. Those with the same name, or with none, are joined.
 */
static void print_as_json(const char *report)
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
    print_json(object);
}

struct report {
    GString *lines;
    bool is_json;
};

/* Text is printed as it comes, since a probe takes a while. JSON waits for the end. */
static void print_lines(const char *lines, void *data)
{
    struct report *report = data;
    g_autofree char *redacted = secret_redacted(lines);
    g_autofree char *safe = g_strchomp(text_for_terminal(redacted));
    g_string_append_printf(report->lines, "%s\n", safe);
    if (!report->is_json)
        puts(safe);
    fflush(stdout);
}

/* A probe's report is for pasting, so it says nothing about the project. */
static int examine(struct session *session, bool probe, struct report *report, GError **error)
{
    g_autoptr(GString) out = g_string_new("version: " STAMINA_VERSION "\n");
    bool connected = session_connect(session, error);
    if (connected)
        describe_model(session->model, out);
    if (!probe)
        session_describe_setup(session, out);
    print_lines(out->str, report);
    if (!connected)
        return EXIT_USAGE;
    return probe && !probe_run(session->model, print_lines, report) ? EXIT_FAILURE : 0;
}

static int run(const struct command *self, int argc, char **argv)
{
    gboolean keys = false, probe = false;
    const GOptionEntry own[] = {
        {"keys", 0, 0, G_OPTION_ARG_NONE, &keys, "List every config key instead"},
        {"probe", 0, 0, G_OPTION_ARG_NONE, &probe, "Try the model with four small requests"},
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
    libcurl(); /* each ends the program if its library is missing */
    libgit2();
    g_autoptr(GError) error = NULL;
    g_autoptr(session) session = session_open(options, frontend_batch(false), SESSION_READ, &error);
    if (!session)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_autoptr(GString) lines = g_string_new(NULL);
    int status = examine(session, probe, &(struct report){lines, options->json}, &error);
    if (options->json)
        print_as_json(lines->str);
    return error ? cli_fail(status, "%s", error->message) : status;
}

const struct command command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Show the model, the containment and the config in force",
    .details = "It exits with 2 if the config is wrong or no model is found, and with 1 if a\n"
               "check of --probe fails. A probe costs a few cents. Its report holds no key\n"
               "and nothing of the project, so it can go into a bug report.",
    .run = run,
};
