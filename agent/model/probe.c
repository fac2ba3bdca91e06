#include "agent/model/probe.h"

#include "base/text.h"
#include "tools/repair/repair.h"

enum {
    OUTPUT_TOKENS = 2048,
    PADDING_LINES = 420, /* hosted providers cache no prompt under as much as 4,096 tokens */
    HOSTED_SECONDS = 25,
};

static const char instructions[] = {
#include "agent/model/probe.md.inc"
};

static const struct param params[] = {
    {"city", PARAM_STRING, PARAM_REQUIRED, "One city"},
    {"country", PARAM_STRING, PARAM_OPTIONAL},
    {0},
};
static const struct tool lookup = {"lookup", "Get the code of a city.", params};

struct probe {
    struct model *model;
    struct toolbox *tools;
    struct history *history;
    probe_printer *print;
    void *data;

    const char *check;   /* the one under way */
    cJSON *reply;        /* the last one */
    gint64 calls_start;  /* the event that asked for parallel calls */
    double cached, cost; /* `cached` is negative until a reply reports on the cache */
    bool saw_reasoning, failed;
};

static bool G_GNUC_PRINTF(3, 4) report(struct probe *self, bool ok, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("%s: %s. %s", self->check, ok ? "ok" : "FAILED", text);
    self->print(line, self->data);
    self->failed |= !ok;
    return ok;
}

static char *system_prompt(const struct model *model)
{
    GString *text = g_string_new(instructions);
    for (int i = 1; !model->is_self_hosted && i <= PADDING_LINES; i++)
        g_string_append_printf(text, "\nLine %d is here only to fill the prompt cache.", i);
    return g_string_free(text, false);
}

static gint64 say(struct probe *self, const char *text)
{
    return history_record(self->history, "user", json_object("text", json_string(text), NULL));
}

static bool report_failure(struct probe *self, const struct failure *failure,
                           const char *usual_cure)
{
    g_autofree char *known = model_cure(self->model, failure);
    const char *cure = *known ? known : usual_cure;
    if (failure->timed_out)
        cure = "The provider is slow, or a proxy holds the stream back. Sessions wait longer: see "
               "model.first_token_timeout.";
    else if (failure->kind == FAILURE_TRANSIENT && !*known)
        cure = "This may pass, so try again. Sessions retry for model.patience seconds.";
    else if (failure->kind == FAILURE_OVERFLOW)
        cure = "Give the server a larger window, or name a model that has one with --model.";
    else if (failure->kind == FAILURE_POLICY)
        cure = "Relax the provider's content filter, or name another model with --model.";
    return report(self, false, "%s\n  Cure: %s", failure->message, cure);
}

static char *result_of(const cJSON *call)
{
    const char *city = json_get_text(call, "arguments.city");
    const char *code = strstr(city, "Oslo") ? "K4817" : strstr(city, "Lima") ? "R2093" : "T5566";
    return g_strdup_printf("Done. The code of %s is %s.", city, code);
}

static void record_reply(struct probe *self)
{
    json_foreach (call, json_get(self->reply, "calls"))
        if (!json_get(call, "id"))
            json_set(call, "id", json_string_take(g_strdup_printf("c%08x", g_random_int())));
    history_record(self->history, "reply", json_copy(self->reply));
    json_foreach (call, json_get(self->reply, "calls"))
        history_record(self->history, "result",
                       json_object("id", json_copy(json_get(call, "id")), "text",
                                   json_string_take(result_of(call)), NULL));
}

/* Sends the conversation so far, and adds the reply and the results of its calls to it. */
static bool ask(struct probe *self, const char *usual_cure)
{
    struct query query = {history_view(self->history), OUTPUT_TOKENS, self->history};
    g_auto(failure) failure = {0};
    cJSON_Delete(self->reply);
    self->reply = model_ask(self->model, &query, &failure);
    if (json_is(self->reply, "finish", "refusal"))
        failure_set(&failure, FAILURE_POLICY, "The provider refused. %s",
                    json_get_text(self->reply, "refusal"));
    if (!self->reply || json_is(self->reply, "finish", "refusal"))
        return report_failure(self, &failure, usual_cure);
    repair_reply(self->tools, self->reply);
    self->cached = MAX(self->cached, json_get_number(self->reply, "usage.cached", -1));
    self->cost += json_get_number(self->reply, "usage.cost", 0);
    self->saw_reasoning |= json_get(self->reply, "reasoning") != NULL;
    record_reply(self);
    return true;
}

static int count_good_calls(const cJSON *reply)
{
    int count = 0;
    json_foreach (call, json_get(reply, "calls"))
        count += json_is(call, "name", lookup.name) && json_get_string(call, "arguments.city");
    return count;
}

static bool report_wrong_reply(struct probe *self, const char *fault, const char *cure)
{
    if (json_is(self->reply, "finish", "length"))
        return report(self, false, "The reply ran into the probe's limit of %d tokens.\n  Cure: %s",
                      OUTPUT_TOKENS,
                      "Have the model think less, with model.effort or model.extra.");
    const cJSON *calls = json_get(self->reply, "calls");
    g_autofree char *all = calls ? json_print(calls) : g_strdup(json_get_text(self->reply, "text"));
    g_autofree char *said = text_one_line(*all ? all : json_get_text(self->reply, "error"), 200);
    return report(self, false, "%s It wrote: %s\n  Cure: %s", fault, *said ? said : "nothing",
                  cure);
}

static const char *cure_for_calls(const struct model *model)
{
    if (model->quirks & QUIRK_SCHEMA_CALLS)
        return "Name a model that can call tools with --model.";
    return model->api == &wire_chat
               ? "Try --set model.tool_calls=schema, or name another model with --model."
               : "Try --set model.strict=false, or --api chat --set model.tool_calls=schema.";
}

static bool check_call(struct probe *self)
{
    say(self, "Look up the code of Oslo, and then tell it to me.");
    if (!ask(self, cure_for_calls(self->model)))
        return false;
    if (!count_good_calls(self->reply))
        return report_wrong_reply(self, "The model made no usable call.",
                                  cure_for_calls(self->model));
    if (self->model->quirks & QUIRK_SCHEMA_CALLS)
        return report(self, true, "Replies are constrained by a JSON Schema.");
    return report(self, true,
                  json_get(self->reply, "repairs") ? "It had to be repaired."
                                                   : "It arrived well formed.");
}

static bool check_second_step(struct probe *self)
{
    bool had_reasoning = self->saw_reasoning;
    if (!ask(self, "Turn the model's reasoning off with model.effort or model.extra, or choose "
                   "another --api."))
        return false;
    if (!strstr(json_get_text(self->reply, "text"), "4817") &&
        !strstr(json_get_text(self->reply, "reasoning"), "4817"))
        return report_wrong_reply(self, "The model did not use the call's result.",
                                  cure_for_calls(self->model));
    if (!had_reasoning)
        return report(self, true, "The result went back. The model showed no reasoning.");
    bool went_back = self->model->quirks & QUIRK_TAKES_REASONING && !self->model->suspected_quirks;
    return report(self, true,
                  went_back ? "The result and the reasoning went back."
                            : "The result went back. The reasoning was refused, and "
                              "sessions will leave it out.");
}

static bool check_parallel_calls(struct probe *self)
{
    static const char cure[] = "Try --set 'model.extra={\"parallel_tool_calls\": true}'. Sessions "
                               "also work with one call at a time.";
    self->calls_start =
        say(self, "Now make two calls in one reply: one for Lima, and one for Cairo.");
    if (!ask(self, cure))
        return false;
    int count = count_good_calls(self->reply);
    if (count >= 2)
        return report(self, true, "%d calls came in one reply.", count);
    report_wrong_reply(self, "The model did not make two calls in one reply.", cure);
    return true;
}

/* The calls that are kept lose their reasoning, and a note follows their results. */
static bool check_compacted(struct probe *self)
{
    history_record(self->history, "compaction",
                   json_object("keep_from", json_number(self->calls_start), "ledger",
                               json_string("Earlier in this session: Oslo has the code K4817."),
                               NULL));
    history_note(self->history, "probe", "Say which codes you have now. Call no tool.");
    return ask(self, "Turn the model's reasoning off with model.effort or model.extra, or set "
                     "compaction.strategy=none.") &&
           report(self, true, "The shortened conversation was accepted.");
}

static bool check_cache(struct probe *self)
{
    if (self->cached > 0)
        return report(self, true, "Up to %.0f tokens of a request came from it.", self->cached);
    if (self->cached == 0)
        return report(self, false,
                      "The provider reported no hit, so each step pays for all of its "
                      "input.\n  Cure: %s",
                      self->model->api == &wire_chat && strstr(self->model->name, "claude")
                          ? "Use --api anthropic, which marks what to cache."
                          : "Turn on prompt caching at the server. A gateway may need a header in "
                            "model.headers that keeps a session on one backend.");
    self->print("prompt cache: unknown. The provider does not report on it.", self->data);
    return true;
}

static const struct {
    const char *name;
    bool (*run)(struct probe *self); /* false if the later checks cannot run */
} checks[] = {
    {"tool call", check_call},
    {"second step", check_second_step},
    {"parallel calls", check_parallel_calls},
    {"after a compaction", check_compacted},
    {"prompt cache", check_cache},
};

static double at_most(double seconds, double limit)
{
    return seconds > 0 ? MIN(seconds, limit) : limit;
}

static void prepare(struct probe *self)
{
    struct model *model = self->model;
    model->patience = 0;
    if (!model->is_self_hosted) {
        model->first_token_timeout = at_most(model->first_token_timeout, HOSTED_SECONDS);
        model->idle_timeout = at_most(model->idle_timeout, HOSTED_SECONDS);
    }
    toolbox_add(self->tools, &lookup, NULL);
    history_record(self->history, "setup",
                   json_object("system", json_string_take(system_prompt(model)), "tools",
                               json_copy(toolbox_describe(self->tools)), NULL));
}

bool probe_run(struct model *model, probe_printer *print, void *data)
{
    g_autoptr(toolbox) tools = toolbox_new();
    g_autoptr(history) history = history_new_in_memory();
    struct probe self = {model, tools, history, print, data, .cached = -1};
    prepare(&self);
    bool goes_on = true;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        self.check = checks[i].name;
        g_autofree char *skipped = g_strconcat(self.check, ": not tried.", NULL);
        if (goes_on)
            goes_on = checks[i].run(&self);
        else
            print(skipped, data);
    }
    if (model->wire != model->api)
        print("api: Chat Completions was refused, so Responses was used. --api responses saves "
              "that request.",
              data);
    g_autofree char *cost = g_strdup_printf("cost: $%.4f", self.cost);
    if (self.cost > 0)
        print(cost, data);
    cJSON_Delete(self.reply);
    return !self.failed;
}
