#include "agent/model/failure.h"

#include "base/pattern.h"
#include "base/text.h"

#include <curl/curl.h>

enum { WORDING_LIMIT = 16 << 10, MESSAGE_LIMIT = 400, SMALLEST_LIMIT = 256 };

static const char quota[] =
    "insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded|billing_error|"
    "specified (\\w+ )*usage limit|"
    "insufficient (credits|balance|funds)|(monthly|weekly|daily) (\\w+ )?(quota|limit)";
static const char rate_limit[] = "rate.?limit|tokens per min|too many (tokens|requests)|throttl";
static const char wrong_name[] =
    "model_not_found|not a valid model|invalid model(:| id| name)|model not exist|"
    "(valid|incorrect) api.key|api.key.(not valid|invalid)";
static const char stale[] = "bound to a different conversation|invalid_encrypted_content|"
                            "thinking.? blocks.{0,50}cannot be modified|"
                            "corrupted thought signature|invalid .?signature.? in .?thinking|"
                            "items are not persisted|without its required (following|.reasoning)";
static const char output_limit[] = "(?|> (\\d+), which is the maximum allowed number of output|at "
                                   "most (\\d+) (?:completion|output)"
                                   "|range of max_tokens (?:is|should be) \\[1, (\\d+)\\]"
                                   "|max_(?:completion_|output_)?tokens\\W* must be (?:less than "
                                   "or equal to|at most|<=) \\W?(\\d+))";
static const char overflow[] =
    "context.length.exceeded|exceed_context_size|context.window.exceed|request_too_large|"
    "maximum (context|prompt) length|maximum allowed input|exceeds? (the )?(available |max "
    ")?context"
    "|(prompt|input) (is )?too long|(greater|longer) than the (model's )?context length|"
    "input tokens? (count|exceed)|token count of \\d+ exceeds|reduce the length of the messages|"
    "context length of only|exceeded model token limit|range of input length|"
    "prompt exceeds max|no user query found";
static const char window[] =
    "(?|\"n_ctx\":(\\d+)|n_ctx: (\\d+)|(?:context|prompt|input) (?:length|size) (?:is|of only|of) "
    "(\\d+)|context (?:length|size) \\((\\d+)|limit of (\\d+)|> (\\d+) maximum|"
    "context limit: \\d+ \\+ \\d+ > (\\d+)|allowed \\((\\d+)\\)|with (\\d+) maximum context|"
    "token limit: (\\d+)|\\[1, (\\d+)\\])";
static const char counts_output[] = "max_(completion_)?tokens|\\d+ (output tokens|in the "
                                    "(output|completion))";
static const char abandoned[] = "error|abort|aborted|network_error|insufficient_system_resource";

#define REFUSED(parameter)                                                                         \
    "(?s)^(?=.*(support|unknown|unrecognized|unexpected|forbidden|not permitted|not allowed|"      \
    "invalid (param|field|arg|schema|value)))(?=.*(" parameter "))"

/* The first rule that matches and would change something is followed. */
static const struct rule {
    const char *wording;
    enum trait trait;
    bool wanted;
} rules[] = {
    {"reasoning_content.{0,60}(must be passed back|is missing)", TRAIT_NEEDS_REASONING, true},
    {"missing a thought_signature", TRAIT_SIGNED_CALLS, true},
    {"with a length of 9|length 9|\\.id.: string too long", TRAIT_SHORT_IDS, true},
    {"roles must alternate|role .user. after role .tool.", TRAIT_ALTERNATES, true},
    {"enable-auto-tool-choice|requires --jinja|(not|n't) support (tool|function)|"
     "(tools|tool use|tool calling|function calling) (is|are) not (supported|enabled)|"
     "no endpoints found that support tool",
     TRAIT_SCHEMA_CALLS, true},
    {"use .max_completion_tokens. instead", TRAIT_COMPLETION_TOKENS, true},
    {REFUSED("max_completion_tokens"), TRAIT_COMPLETION_TOKENS, false},
    {REFUSED("stream_options"), TRAIT_STREAM_USAGE, false},
    {REFUSED("prompt_cache_key"), TRAIT_CACHE_KEY, false},
    {REFUSED("cache_control"), TRAIT_CACHE_MARKS, false},
    {REFUSED("\\bstrict\\b|schema for function"), TRAIT_STRICT, false},
    {"(grammar|schema) is too (large|complex)|grammar compilation", TRAIT_STRICT, false},
    {REFUSED("reasoning[_.](effort|summary|encrypted)|output_config|adaptive|\\bthinking\\b|"
             "encrypted content"),
     TRAIT_THINKS, false},
    {"verified to generate reasoning summaries", TRAIT_THINKS, false},
    {REFUSED("\\breasoning(_content|_details)?\\b"), TRAIT_TAKES_REASONING, false},
    {"^$", TRAIT_TAKES_REASONING, false}, /* some servers refuse an unknown field with no body */
};

void failure_clear(struct failure *self)
{
    g_free(self->message);
    *self = (struct failure){0};
}

void failure_set(struct failure *self, enum failure_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    failure_clear(self);
    *self = (struct failure){kind, message};
}

bool failure_in_event(const cJSON *event)
{
    return json_first(json_get(event, "error")) || *json_get_text(event, "error") ||
           json_is(event, "object", "error") ||
           text_is_among(json_get_text(event, "choices.0.finish_reason"), abandoned) ||
           text_is_among(json_get_text(event, "type"), "error|response.failed");
}

/* The innermost error object or string, through the wrappers of gateways. */
static const cJSON *unwrap(const cJSON *json)
{
    static const char *const wrappers[] = {"0", "response", "choices.0", "error"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++)
        if (json_get(json, wrappers[i]))
            json = json_get(json, wrappers[i]);
    return json;
}

/* An error may quote the conversation, whose words must not pass for the service's. */
static void drop_quotations(cJSON *json)
{
    if (cJSON_IsObject(json)) {
        json_set(json, "input", NULL);
        json_set(json, "failed_generation", NULL);
        json_set(json, "delta", NULL);
    }
    json_foreach (child, json)
        drop_quotations(child);
}

/* All that the error says, with JSON's escapes undone. */
static char *wording_of(const cJSON *error, const char *body)
{
    g_autofree char *printed = error ? json_print(error) : g_utf8_make_valid(body, -1);
    g_autoptr(cJSON) upstream = json_parse(json_get_text(error, "metadata.raw"), -1, NULL);
    g_autofree char *inner = upstream ? json_print(upstream) : NULL;
    g_autofree char *all = g_strstrip(g_strjoin(" ", printed, inner, NULL));
    return text_clip(all, WORDING_LIMIT);
}

static char *message_of(const cJSON *error, const char *wording, long status)
{
    const char *said =
        cJSON_IsString(error) ? error->valuestring : json_get_string(error, "message");
    g_autofree char *all = g_strjoin(" ", said ? said : wording,
                                     said ? json_get_string(error, "metadata.raw") : NULL, NULL);
    g_autofree char *line = text_one_line(all, MESSAGE_LIMIT);
    if (!status)
        return g_steal_pointer(&line);
    return g_strdup_printf("HTTP %ld%s%s", status, *line ? ": " : "", line);
}

/* The first group of `source`, if it is a believable number of tokens; or 0. */
static gint64 tokens_in(const char *source, const char *wording)
{
    g_autoptr(pattern) compiled = pattern_new(source, PATTERN_IGNORE_CASE, NULL);
    g_autofree char *digits =
        pattern_find(compiled, wording, -1, 0) ? pattern_group(compiled, 1) : NULL;
    gint64 number = digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
    return number >= SMALLEST_LIMIT && number < G_MAXINT32 ? number : 0;
}

static const char *header(const struct rejection *rejection, const char *name)
{
    return rejection->headers ? g_hash_table_lookup(rejection->headers, name) : NULL;
}

static double retry_after(const struct rejection *rejection)
{
    const char *milliseconds = header(rejection, "retry-after-ms");
    const char *text = header(rejection, "retry-after");
    if (milliseconds)
        return g_ascii_strtod(milliseconds, NULL) / 1000;
    if (!text || g_ascii_isdigit(*text))
        return text ? g_ascii_strtod(text, NULL) : 0;
    return difftime(curl_getdate(text, NULL), time(NULL));
}

static enum trait trait_to_flip(const struct rejection *rejection, const char *wording, long status)
{
    for (const struct rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
        if (!(rejection->fixed & rule->trait) && (*wording || status == 400) &&
            (bool)(rejection->traits & rule->trait) != rule->wanted &&
            pattern_occurs(rule->wording, wording))
            return rule->trait;
    return 0;
}

static enum failure_kind kind_by_status(const struct rejection *rejection, const char *wording,
                                        long status)
{
    const char *advice = header(rejection, "x-should-retry");
    if (text_equal(advice, "true"))
        return FAILURE_PASSING;
    if (status == 401 || status == 403 || status == 404 || status == 405 || status / 100 == 3 ||
        (status / 100 == 4 && pattern_occurs(wrong_name, wording)))
        return FAILURE_SETUP;
    if (advice)
        return FAILURE_REJECTED;
    /* A call that the server itself could not parse may come out right the next time. */
    if (status / 100 != 4 || status == 408 || status == 409 || strstr(wording, "tool_use_failed"))
        return FAILURE_PASSING;
    return FAILURE_REJECTED;
}

static enum failure_kind kind_of(struct failure *self, const struct rejection *rejection,
                                 const char *wording, long status)
{
    if (status == 402 || pattern_occurs(quota, wording))
        return FAILURE_QUOTA;
    if (pattern_occurs(rate_limit, wording) ||
        (status == 429 && !pattern_occurs(overflow, wording))) {
        /* Waiting cannot help a request that is larger than a whole minute's allowance. */
        self->limit = tokens_in("limit:? (\\d+)", wording);
        bool never_fits = self->limit && tokens_in("requested:? (\\d+)", wording) > self->limit;
        if (!never_fits && text_equal(header(rejection, "x-should-retry"), "false"))
            return FAILURE_QUOTA;
        return never_fits ? FAILURE_OVERFLOW : FAILURE_PASSING;
    }
    if (pattern_occurs("context size has been exceeded", wording))
        return FAILURE_CROWDED;
    if (status == 413 || pattern_occurs(overflow, wording)) {
        self->limit = tokens_in(window, wording);
        self->blames_output = pattern_occurs(counts_output, wording);
        return FAILURE_OVERFLOW;
    }
    if ((self->limit = tokens_in(output_limit, wording)))
        return FAILURE_TOO_LONG;
    if (pattern_occurs(stale, wording))
        return FAILURE_STALE;
    if ((self->trait = trait_to_flip(rejection, wording, status)))
        return FAILURE_TRAIT;
    return kind_by_status(rejection, wording, status);
}

/* The status that an error inside a stream stands for. */
static long implied_status(const cJSON *error)
{
    const char *type = json_get_text(error, "type");
    if (text_is_among(type, "authentication_error|permission_error|not_found_error"))
        return 401;
    if (json_is(error, "code", "invalid_prompt"))
        return 400;
    return json_get_int(error, "code", text_equal(type, "invalid_request_error") ? 400 : 0);
}

void failure_classify(struct failure *self, const struct rejection *rejection)
{
    g_autoptr(cJSON) body = json_parse(rejection->body, -1, NULL);
    drop_quotations(body);
    const cJSON *error = unwrap(body);
    g_autofree char *wording = wording_of(error, rejection->body);
    failure_clear(self);
    self->message = message_of(error, wording, rejection->status);
    double seconds = retry_after(rejection);
    self->retry_after = seconds > 0 ? seconds : 0;
    self->kind = kind_of(self, rejection, wording,
                         rejection->status ? rejection->status : implied_status(error));
}
