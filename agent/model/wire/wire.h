/* A wire format turns a view into a request's body, and a stream's events into a reply.
 * It does no I/O. */
#pragma once

#include "agent/model/reply_builder.h"
#include "context/view.h"

/* Ways in which servers differ. A provider starts with some, and an error can flip any.
 * Session logs store these bits, so they never change their meaning. */
enum quirk {
    QUIRK_STREAM_USAGE = 1 << 0,      /* takes stream_options */
    QUIRK_COMPLETION_TOKENS = 1 << 1, /* its name for max_tokens is max_completion_tokens */
    QUIRK_TAKES_REASONING = 1 << 2,   /* accepts its reasoning back */
    QUIRK_NEEDS_REASONING = 1 << 3,   /* wants a reasoning field even where there was none */
    QUIRK_SIGNED_CALLS = 1 << 4,      /* wants a thought signature with each batch of calls */
    QUIRK_SHORT_IDS = 1 << 5,         /* a call's id is nine letters or digits */
    QUIRK_NUMBERED_IDS = 1 << 6,      /* a call's id is functions.NAME:N */
    QUIRK_ALTERNATES = 1 << 7,        /* the user cannot speak straight after a tool */
    QUIRK_STRICT = 1 << 8,            /* enforces a tool's schema */
    QUIRK_THINKS = 1 << 9,            /* takes the settings for reasoning */
    QUIRK_CACHE_KEY = 1 << 10,        /* takes prompt_cache_key */
    QUIRK_CACHE_MARKS = 1 << 11,      /* takes cache_control */
    QUIRK_SCHEMA_CALLS = 1 << 13,     /* has no working tool calls: see constrained.c */
    QUIRK_EAGER_INPUT = 1 << 14,      /* takes eager_input_streaming */
    QUIRK_NEEDS_RESPONSES = 1 << 15,  /* refuses Chat Completions for this model */
    QUIRK_NO_IMAGES = 1 << 16,        /* the model takes none */
};

struct request {
    const struct view *view;
    const char *model;
    const char *effort;    /* or NULL */
    const char *cache_key; /* the same for requests that share a prefix */
    gint64 max_output;
    enum quirk quirks;

    /* The caller's base64 of an image in the view, or NULL if it is lost. */
    char *(*load_image)(const struct history *history, const cJSON *image);
    const struct history *history;
};

struct wire {
    const char *name;
    const char *path; /* after the base URL */
    enum quirk quirks;

    /* The view's messages from `from` up to `to`, as a list. Each is 0, the end, or the place of
     * one of the model's messages. Only a list that runs to the end has marks for the cache on its
     * messages. Both results may refer to the view's strings. */
    cJSON *(*encode_messages)(const struct request *request, size_t from, size_t to);
    cJSON *(*encode)(const struct request *request, cJSON *messages_take);

    /* Gets each event that is not an error. */
    void (*decode)(struct reply_builder *reply, const cJSON *event);

    /* Optional: runs once the reply is whole. Its presence holds back the deltas of text. */
    void (*unwrap)(struct reply_builder *reply);
};

extern const struct wire wire_chat, wire_anthropic, wire_responses, wire_constrained;

/* The id to send for a call: the one it came with, if the server would accept that. With
 * `plain_characters` it accepts at most 64 letters, digits, hyphens and underscores. */
cJSON *wire_call_id(const struct view_call *call, enum quirk quirks, bool plain_characters);

/* The provider's summary to send in place of `message`, if that has one under `member`. */
const cJSON *wire_compaction(const struct request *request, const struct message *message,
                             const char *member);

/* A string that is not copied. */
cJSON *wire_text(const char *text);

/* How a wire format writes the parts of a message's content. */
struct part_format {
    const char *text_type;
    cJSON *(*image)(const char *media_type, const char *base64);
};

extern const struct part_format chat_parts;

bool wire_sends_images(const struct request *request, const struct message *message);

/* Appends a part for each image that it sends. One whose file is lost becomes a text. */
void wire_add_images(cJSON *parts, const struct request *request, const struct message *message,
                     const struct part_format *format);

/* The message's text, which tells a model that takes no images what it misses. */
cJSON *wire_message_text(const struct request *request, const struct message *message);

/* That text as a plain string if it sends no images, or else a list of parts. */
cJSON *wire_content(const struct request *request, const struct message *message,
                    const struct part_format *format);

cJSON *wire_part(const struct part_format *format, cJSON *text_take);
cJSON *wire_data_url(const char *media_type, const char *base64);

/* A copy of `schema` that admits no other members. With `all_required`, as OpenAI wants it, an
 * optional member is a required one that may be null. */
cJSON *wire_strict_schema(const cJSON *schema, bool all_required);

/* {"name", "description", "parameters"}, and perhaps "strict". It borrows from `tool`. */
cJSON *wire_function(const cJSON *tool, enum quirk quirks);

void wire_mark_for_cache(cJSON *block);
