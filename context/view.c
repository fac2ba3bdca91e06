/* The view is rebuilt from events, so a resumed session sends exactly what a running one would.
 *
 * Providers cache a request's prefix, so a message that was sent must never change. Gaps are
 * therefore filled in the same way every time: a call with no result gets a fixed text, and so does
 * a turn with no reply. Only the last reply and what follows it can still change, so the builder
 * saves its position before that reply and resumes from there. */
#include "context/view.h"

#include "base/text.h"
#include "context/image.h"

const char OUTCOME_UNKNOWN[] = "Outcome unknown: the session stopped while this call ran. It was "
                               "not run again. Check what it did before you repeat it.";
const char NEVER_RUN[] = "Not run: the session stopped first.";

enum {
    FRAMING_BYTES = 16,  /* what a chat template puts around a message or a call */
    WORTH_MASKING = 240, /* bytes */
    UNMASKED_START = 80, /* bytes of a masked argument */
};

/* The builder's position just before the last reply. Later events change nothing before it. */
struct position {
    guint events, messages, owned, illustrated;
    size_t bytes;
    int calls;
};

struct builder {
    struct view *view;
    const GPtrArray *events;
    GPtrArray *masks; /* the "image_mask" events among them */
    const char *ledger;
    const cJSON *provider_summary; /* the "native" of the compaction, or NULL */
    bool same_provider;            /* as made that summary, and it still takes it */
    gint64 keep_from, mask_before, compacted_at, native_after;
    size_t clip;
    int calls;
    bool awaits_reply; /* the last message may already have been sent */
    guint events_seen;
    struct position settled;
};

static void *own(struct view *self, void *memory)
{
    g_ptr_array_add(self->owned, memory);
    return memory;
}

const struct message *view_at(const struct view *self, size_t index)
{
    return index < self->messages->len ? &g_array_index(self->messages, struct message, index)
                                       : NULL;
}

bool view_has_native(const struct view *self)
{
    for (size_t i = 0; i < self->messages->len; i++)
        if (view_at(self, i)->native || view_at(self, i)->compaction)
            return true;
    return false;
}

static struct message *last_message(const struct view *self)
{
    return &g_array_index(self->messages, struct message, self->messages->len - 1);
}

static bool ends_with(const struct view *self, enum role role)
{
    return self->messages->len && last_message(self)->role == role;
}

/* Frees the shorter text, or a run of notes would take memory by the square of its length. */
static void extend_last(struct view *self, const char *separator, const char *text)
{
    struct message *last = last_message(self);
    char *longer = g_strjoin(separator, last->text, text, NULL);
    g_ptr_array_remove(self->owned, (void *)last->text);
    last->text = own(self, longer);
}

static void add_user(struct view *self, const char *text)
{
    if (text_is_blank(text))
        return;
    if (ends_with(self, ROLE_USER) && !last_message(self)->compaction)
        extend_last(self, "\n\n", text);
    else
        g_array_append_vals(self->messages, &(struct message){ROLE_USER, text}, 1);
}

static void add_note(struct view *self, const char *text)
{
    add_user(self, own(self, g_strdup_printf("<stamina-note>\n%s\n</stamina-note>", text)));
}

static void end_with_user_message(struct view *self)
{
    if (!self->messages->len || ends_with(self, ROLE_ASSISTANT))
        add_user(self, "Go on.");
}

static void add_assistant(struct view *self, struct message message)
{
    end_with_user_message(self);
    if (text_is_blank(message.text))
        message.text = message.call_count ? "" : "(no reply)";
    g_array_append_val(self->messages, message);
}

/* The text of a result or a note, masked or clipped as the last compaction decided. */
static const char *shown_text(struct builder *builder, const cJSON *event)
{
    const char *text = json_get_text(event, "text");
    gint64 seq = event_seq(event);
    size_t length = strlen(text);
    if (seq < builder->mask_before && length > WORTH_MASKING && event_is(event, "result"))
        return own(builder->view,
                   g_strdup_printf("[%zu bytes masked to save space. recall {\"event\": "
                                   "%" G_GINT64_FORMAT "} brings them back.]",
                                   length, seq));
    if (seq > builder->compacted_at || !builder->clip || length <= builder->clip + WORTH_MASKING)
        return text;
    g_autofree char *clipped = text_clip(text, builder->clip);
    return own(builder->view, g_strdup_printf("%s\n[Shortened to save space. recall {\"event\": "
                                              "%" G_GINT64_FORMAT "} has all of it.]",
                                              clipped, seq));
}

static const cJSON *find_mask(const struct builder *builder, gint64 seq)
{
    for (guint i = 0; i < builder->masks->len; i++) {
        const cJSON *mask = builder->masks->pdata[i];
        if (seq >= json_get_int(mask, "from", 0) && seq <= json_get_int(mask, "to", 0))
            return mask;
    }
    return NULL;
}

/* The caller's text to stand for the images of `event`, or NULL if they are shown. */
static char *image_placeholder(const struct builder *builder, const cJSON *event)
{
    gint64 seq = event_seq(event);
    const cJSON *mask = find_mask(builder, seq);
    if (json_get(mask, "reason"))
        return g_strdup_printf("[You cannot see this image, because the provider refused it: %s]",
                               json_get_text(mask, "reason"));
    if (mask || seq < builder->mask_before)
        return g_strdup_printf("[Image masked to save space. recall {\"event\": %" G_GINT64_FORMAT
                               "} brings it back.]",
                               seq);
    if (seq < builder->compacted_at && builder->clip && images_weight(event) > builder->clip)
        return g_strdup("[Image left out to fit the context window. A smaller copy may fit.]");
    return NULL;
}

/* Adds the images of `event`, or their placeholder, to the last message. */
static void add_images(struct builder *builder, const cJSON *event)
{
    struct view *self = builder->view;
    const cJSON *images = json_get(event, "images");
    if (!json_first(images))
        return;
    g_autofree char *placeholder = image_placeholder(builder, event);
    if (placeholder) {
        extend_last(self, "\n", placeholder);
        return;
    }
    struct message *last = last_message(self);
    const cJSON **all =
        own(self, g_new(const cJSON *, last->image_count + cJSON_GetArraySize(images)));
    for (size_t i = 0; i < last->image_count; i++)
        all[i] = last->images[i];
    json_foreach (image, images)
        all[last->image_count++] = image;
    last->images = all;
    g_ptr_array_add(self->illustrated, (void *)event);
}

bool events_mask_precedes(const GPtrArray *events, const cJSON *reply)
{
    for (guint i = events->len; i-- > 0 && event_seq(events->pdata[i]) > event_seq(reply);)
        if (event_is(events->pdata[i], "image_mask") &&
            json_get_int(events->pdata[i], "from", 0) < event_seq(reply))
            return true;
    return false;
}

const cJSON *events_find_answer(const GPtrArray *events, guint index, const char *type,
                                const char *id)
{
    while (++index < events->len && !event_is(events->pdata[index], "reply"))
        if (event_is(events->pdata[index], type) && json_is(events->pdata[index], "id", id))
            return events->pdata[index];
    return NULL;
}

static void add_result(struct builder *builder, guint reply_index, const struct view_call *call)
{
    const cJSON *result = events_find_answer(builder->events, reply_index, "result", call->id);
    struct message message = {ROLE_TOOL, .calls = call, .call_count = 1};
    message.failed = !result || json_get_bool(result, "failed");
    if (result)
        message.text = shown_text(builder, result);
    else if (events_find_answer(builder->events, reply_index, "call", call->id))
        message.text = OUTCOME_UNKNOWN;
    else
        message.text = NEVER_RUN;
    if (text_is_blank(message.text))
        message.text = "(no output)";
    g_array_append_val(builder->view->messages, message);
    add_images(builder, result);
}

#define ARGUMENT_MASK " bytes masked to save space]"

/* Keeps the start of each long string, which is mostly enough to tell what the call did. */
static void mask_strings(cJSON *json)
{
    size_t length = cJSON_IsString(json) ? strlen(json->valuestring) : 0;
    if (length > WORTH_MASKING) {
        size_t kept = text_floor(json->valuestring, UNMASKED_START);
        g_autofree char *masked =
            g_strdup_printf("%.*s[%zu" ARGUMENT_MASK, (int)kept, json->valuestring, length - kept);
        cJSON_SetValuestring(json, masked);
    }
    json_foreach (member, json)
        mask_strings(member);
}

bool arguments_are_masked(const cJSON *arguments)
{
    json_foreach (member, arguments)
        if (arguments_are_masked(member))
            return true;
    return cJSON_IsString(arguments) && g_str_has_suffix(arguments->valuestring, ARGUMENT_MASK);
}

static struct view_call read_call(struct builder *builder, const cJSON *call, bool is_masked)
{
    struct view *self = builder->view;
    const cJSON *arguments = json_get(call, "arguments");
    g_autoptr(cJSON) masked = is_masked ? json_copy(arguments) : NULL;
    if (masked) {
        mask_strings(masked);
        arguments = masked;
    }
    const char *name = json_get_text(call, "name");
    char *legal_name = own(self, g_strndup(*name ? name : "unnamed", 64));
    g_strcanon(legal_name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    return (struct view_call){json_get_text(call, "id"), legal_name,
                              cJSON_IsObject(arguments) ? own(self, json_print(arguments)) : "{}",
                              builder->calls++};
}

static void add_reply(struct builder *builder, guint index)
{
    const cJSON *reply = builder->events->pdata[index], *listed = json_get(reply, "calls");
    struct view_call *calls =
        own(builder->view, g_new(struct view_call, cJSON_GetArraySize(listed)));
    struct message message = {ROLE_ASSISTANT, json_get_text(reply, "text"), calls,
                              .parts = json_get(reply, "parts")};
    json_foreach (call, listed)
        calls[message.call_count++] =
            read_call(builder, call, event_seq(reply) < builder->mask_before);
    if (event_seq(reply) > builder->native_after && !events_mask_precedes(builder->masks, reply) &&
        (message.native = json_get(reply, "native")))
        message.reasoning = json_get_string(reply, "reasoning");
    add_assistant(builder->view, message);
    for (size_t i = 0; i < message.call_count; i++)
        add_result(builder, index, &calls[i]);
    builder->awaits_reply = message.call_count > 0;
}

static void add_event(struct builder *builder, guint index)
{
    const cJSON *event = builder->events->pdata[index];
    struct view *self = builder->view;
    if (event_is(event, "reply")) {
        add_reply(builder, index);
    } else if (event_is(event, "note")) {
        add_note(self, shown_text(builder, event));
        add_images(builder, event);
    } else if (event_is(event, "user")) {
        /* Joining a new turn to a message that was already sent would rewrite that message. */
        if (builder->awaits_reply && event_starts_turn(event))
            add_assistant(self, (struct message){ROLE_ASSISTANT, "(interrupted)"});
        add_user(self, json_get_text(event, "text"));
        builder->awaits_reply = true;
    }
}

size_t message_bytes(const struct message *message)
{
    size_t bytes = FRAMING_BYTES + strlen(message->text);
    bytes += json_get_int(message->compaction, "hidden_bytes", 0);
    if (message->reasoning)
        bytes += strlen(message->reasoning);
    for (size_t i = 0; i < message->image_count; i++)
        bytes += image_weight(message->images[i]);
    for (size_t i = 0; message->role == ROLE_ASSISTANT && i < message->call_count; i++)
        bytes +=
            FRAMING_BYTES + strlen(message->calls[i].name) + strlen(message->calls[i].arguments);
    return bytes;
}

static size_t bytes_so_far(const struct builder *builder)
{
    size_t bytes = builder->settled.bytes;
    for (guint i = builder->settled.messages; i < builder->view->messages->len; i++)
        bytes += message_bytes(view_at(builder->view, i));
    return bytes;
}

/* Any other model gets the summary as text, if it has any. */
static void add_provider_summary(struct builder *builder)
{
    const cJSON *summary = builder->provider_summary;
    const char *text = json_get_string(summary, "block.content");
    struct message message = {
        ROLE_USER,
        text ? text
             : "[Only the model that wrote the summary of earlier work can read it. "
               "recall finds what it covered.]",
        .compaction = builder->same_provider ? summary : NULL};
    if (summary)
        g_array_append_val(builder->view->messages, message);
}

static void build_from_settled(struct builder *builder)
{
    struct view *self = builder->view;
    g_array_set_size(self->messages, builder->settled.messages);
    g_ptr_array_set_size(self->owned, builder->settled.owned);
    g_ptr_array_set_size(self->illustrated, builder->settled.illustrated);
    builder->calls = builder->settled.calls;
    builder->awaits_reply = false;
    if (!self->messages->len) {
        add_provider_summary(builder);
        add_user(self, builder->ledger);
    }
    for (guint i = builder->settled.events; i < builder->events_seen; i++) {
        if (event_seq(builder->events->pdata[i]) < builder->keep_from)
            continue;
        if (event_is(builder->events->pdata[i], "reply"))
            builder->settled = (struct position){i,
                                                 self->messages->len,
                                                 self->owned->len,
                                                 self->illustrated->len,
                                                 bytes_so_far(builder),
                                                 builder->calls};
        add_event(builder, i);
    }
    end_with_user_message(self);
    self->bytes = bytes_so_far(builder);
}

static struct view *view_build(char *system_take, const cJSON *tools, struct builder builder)
{
    static guint last_serial;
    struct view *self = g_new(struct view, 1);
    *self = (struct view){.system = system_take,
                          .tools = tools,
                          .messages = g_array_new(false, false, sizeof(struct message)),
                          .illustrated = g_ptr_array_new(),
                          .serial = ++last_serial,
                          .owned = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *printed = json_print(tools);
    own(self, system_take);
    builder.view = self;
    builder.masks = g_ptr_array_new();
    for (guint i = 0; i < builder.events_seen; i++)
        if (event_is(builder.events->pdata[i], "image_mask"))
            g_ptr_array_add(builder.masks, builder.events->pdata[i]);
    builder.settled =
        (struct position){.owned = 1, .bytes = strlen(self->system) + strlen(printed)};
    self->builder = g_memdup2(&builder, sizeof builder);
    build_from_settled(self->builder);
    return self;
}

struct view *view_new(const cJSON *setup, const cJSON *compaction, const GPtrArray *events)
{
    struct builder builder = {
        .events = events,
        .events_seen = events->len,
        .ledger = json_get_text(compaction, "ledger"),
        .keep_from = json_get_int(compaction, "keep_from", 0),
        .mask_before = json_get_int(compaction, "mask_before", 0),
        .compacted_at = compaction ? json_get_int(compaction, "seq", G_MAXINT64) : 0,
        .clip = json_get_int(compaction, "clip", 0),
    };
    const cJSON *summary = builder.provider_summary = json_get(compaction, "native");
    bool was_refused = json_get_bool(setup, "repeated") && event_seq(setup) > builder.compacted_at;
    builder.same_provider = !was_refused && json_is(summary, "api", json_get_text(setup, "api")) &&
                            json_is(summary, "model", json_get_text(setup, "model"));
    builder.native_after = MAX(builder.compacted_at, event_seq(setup));
    char *system =
        g_strconcat(json_get_text(setup, "system"), json_get_text(setup, "instructions"), NULL);
    return view_build(system, json_get(setup, "tools"), builder);
}

void view_catch_up(struct view *self)
{
    struct builder *builder = self->builder;
    if (builder->events_seen == builder->events->len)
        return;
    builder->events_seen = builder->events->len;
    build_from_settled(builder);
}

struct view *view_of_question(const char *system, const char *question)
{
    return view_build(g_strdup(system), NULL, (struct builder){.ledger = question});
}

struct view *view_with_question(const struct history *history, const char *question)
{
    const GPtrArray *events = history_events(history);
    struct view *self = view_new(history_setup(history), history_compaction(history), events);
    add_note(self, question);
    self->bytes = bytes_so_far(self->builder);
    return self;
}

void view_free(struct view *self)
{
    g_array_unref(self->messages);
    g_ptr_array_unref(self->owned);
    g_ptr_array_unref(self->illustrated);
    g_ptr_array_unref(self->builder->masks);
    g_free(self->builder);
    g_free(self);
}
