#include "agent/model/error_rules.h"

#include "base/libcurl.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"

enum { WORDING_LIMIT = 16 << 10, MESSAGE_LIMIT = 600, BAD_CALL_LIMIT = 2000, SMALLEST_LIMIT = 256 };

void failure_clear(struct failure *self)
{
    g_free(self->message);
    g_free(self->bad_call);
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
    const char *finish = json_get_text(event, "choices.0.finish_reason");
    return json_first(json_get(event, "error")) || *json_get_text(event, "error") ||
           json_is(event, "object", "error") ||
           text_is_among(finish,
                         "error|abort|aborted|network_error|insufficient_system_resource") ||
           strstr(finish, "MALFORMED_FUNCTION_CALL") ||
           text_is_among(json_get_text(event, "type"), "error|response.failed");
}

/* The innermost error object or string, through the wrappers of gateways. */
static const cJSON *unwrap(const cJSON *json)
{
    static const char *const wrappers[] = {"0", "response", "choices.0"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers) && !json_get(json, "error"); i++)
        if (json_get(json, wrappers[i]))
            json = json_get(json, wrappers[i]);
    return json_get(json, "error") ? json_get(json, "error") : json;
}

/* An error may quote the conversation, whose words must not pass for the provider's. */
static void drop_quotations(cJSON *json)
{
    static const char *const members[] = {"input", "failed_generation", "flagged_input", "delta"};
    for (size_t i = 0; cJSON_IsObject(json) && i < G_N_ELEMENTS(members); i++)
        json_set(json, members[i], NULL);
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

/* The sentence that is meant for people, or NULL. */
static const char *sentence_of(const cJSON *error)
{
    static const char *const paths[] = {"message",      "detail",  "detail.message",
                                        "detail.0.msg", "Message", "native_finish_reason",
                                        "finish_reason"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (*json_get_text(error, paths[i]))
            return json_get_text(error, paths[i]);
    return cJSON_GetStringValue(error);
}

static char *message_of(const cJSON *error, const char *wording, long status)
{
    g_autoptr(GString) said = g_string_new(sentence_of(error) ? sentence_of(error) : wording);
    const char *raw = json_get_text(error, "metadata.raw");
    g_autoptr(cJSON) upstream = json_parse(raw, -1, NULL);
    if (sentence_of(error) && *raw)
        g_string_append_printf(said, ": %s",
                               sentence_of(unwrap(upstream)) ? sentence_of(unwrap(upstream)) : raw);
    secret_redact(said);
    g_autofree char *line = text_one_line(said->str, MESSAGE_LIMIT);
    if (!status)
        return g_steal_pointer(&line);
    return g_strdup_printf("HTTP %ld%s%s", status, *line ? ": " : "", line);
}

/* The first group of the pattern `source` as a number, or 0. */
static double number_in(const char *source, const char *wording)
{
    g_autoptr(pattern) compiled = pattern_new(source, PATTERN_IGNORE_CASE, NULL);
    g_autofree char *digits =
        pattern_find(compiled, wording, -1, 0) ? pattern_group(compiled, 1) : NULL;
    return digits ? g_ascii_strtod(digits, NULL) : 0;
}

/* The same, if there is a pattern and it finds a believable number of tokens. */
static gint64 tokens_in(const char *source, const char *wording)
{
    double number = source ? number_in(source, wording) : 0;
    return number >= SMALLEST_LIMIT && number < G_MAXINT32 ? (gint64)number : 0;
}

static double retry_after(const struct rejection *rejection, const char *wording)
{
    const char *milliseconds = http_header(rejection->response, "retry-after-ms");
    const char *text = http_header(rejection->response, "retry-after");
    if (milliseconds)
        return g_ascii_strtod(milliseconds, NULL) / 1000;
    if (!text)
        return number_in("(?:\"retryDelay\":\"|(?:retry|try again) in )([\\d.]+)s\\b", wording);
    if (g_ascii_isdigit(*text))
        return g_ascii_strtod(text, NULL);
    return difftime(libcurl()->getdate(text, NULL), time(NULL));
}

static bool names_member(const char *wording, const cJSON *object)
{
    json_foreach (member, object) {
        g_autofree char *name = pattern_escape(member->string);
        g_autofree char *word = g_strconcat("\\b", name, "\\b(?!\":)", NULL);
        if (pattern_occurs(word, wording))
            return true;
    }
    return false;
}

static bool has_status(const struct error_rule *rule, long status)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", rule->status);
    g_autofree char *digits = g_strdup_printf("%ld", status);
    return pattern_occurs(whole, digits);
}

static bool matches(const struct error_rule *rule, const struct rejection *rejection,
                    const char *wording, long status)
{
    enum quirk changes = (rule->set & ~rejection->quirks) | (rule->clear & rejection->quirks);
    if ((rule->kind == FAILURE_QUIRK && !(changes & rejection->flippable)) ||
        ((rule->needs_images || rule->kind == FAILURE_IMAGE) && !rejection->suspects_images) ||
        (rule->wire && rule->wire != rejection->wire) ||
        (rule->status && !has_status(rule, status)) ||
        (rule->wording && !pattern_occurs(rule->wording, wording)) ||
        (rule->names_extra && !names_member(wording, rejection->extra)))
        return false;
    gint64 limit = tokens_in(rule->limit, wording);
    if (rule->requested)
        return limit && tokens_in(rule->requested, wording) > limit;
    return limit || rule->kind != FAILURE_OUTPUT_LIMIT;
}

/* The status that an error inside a stream stands for. */
static long implied_status(const cJSON *error)
{
    const char *type = json_get_text(error, "type");
    if (text_equal(type, "authentication_error"))
        return 401;
    if (text_is_among(type, "permission_error|not_found_error"))
        return 403;
    if (json_is(error, "code", "invalid_prompt"))
        return 400;
    return json_get_int(error, "code", text_equal(type, "invalid_request_error") ? 400 : 0);
}

/* The header x-should-retry outranks what a status alone suggests. */
static enum failure_kind advised_kind(const struct error_rule *rule, const char *advice,
                                      long status)
{
    if (rule->kind == FAILURE_TRANSIENT && text_equal(advice, "false"))
        return status == 429 ? FAILURE_QUOTA : FAILURE_REJECTED;
    bool is_final = rule->kind == FAILURE_SETUP || rule->kind == FAILURE_REJECTED;
    return is_final && text_equal(advice, "true") ? FAILURE_TRANSIENT : rule->kind;
}

void failure_classify(struct failure *self, const struct rejection *rejection)
{
    g_autoptr(cJSON) body = json_parse(rejection->body, -1, NULL);
    char *bad_call = text_clip(json_get_text(unwrap(body), "failed_generation"), BAD_CALL_LIMIT);
    drop_quotations(body);
    const cJSON *error = unwrap(body);
    g_autofree char *wording = wording_of(error, rejection->body);
    long status = rejection->status ? rejection->status : implied_status(error);
    const struct error_rule *rule = error_rules;
    while (!matches(rule, rejection, wording, status))
        rule++;

    double seconds = retry_after(rejection, wording);
    failure_clear(self);
    *self = (struct failure){
        .kind = advised_kind(rule, http_header(rejection->response, "x-should-retry"), status),
        .message = message_of(error, wording, rejection->status),
        .cure = rule->cure,
        .status = status,
        .retry_after = MAX(seconds, 0),
        .quirk = rule->set | rule->clear,
        .limit = tokens_in(rule->limit, wording),
        .bad_call = bad_call,
        .is_guess = rule->is_guess,
        .blames_output = rule->requested ||
                         pattern_occurs("max_(completion_)?tokens|"
                                        "\\b[1-9]\\d* (output tokens|in the (output|completion))",
                                        wording),
    };
}
