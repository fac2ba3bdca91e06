/* Nothing is carried from one ledger to the next but the summariser's marks. Each ledger is cut
 * afresh from the messages in the log, so a loss cannot compound, and words come back when there is
 * room for them again. */
#include "context/compaction/words.h"

#include "base/text.h"
#include "context/compaction/sentences.h"

#include <math.h>

#define GAP "[…] "

enum {
    TAG_BYTES = 28,
    SHORTEST_REPEAT = 40, /* bytes of a paragraph; a shorter one depends on its neighbours */
    LONGEST_EXAMINED = 300,
    MOST_QUOTED = 8,
    QUOTED_CHARACTERS = 70,
};

/* In the order of leaving. A retired rule leaves before the words that retired it can. */
enum priority { UNPINNED, PASTED, REPEATED, PASTED_EDGE, RETIRED, FINISHED, LIVE, RULE };

struct message_parts {
    const char *text;
    gint64 seq, turn;
    guint first, end; /* its parts */
    size_t kept;      /* bytes */
    double weight;    /* among live sentences, those of the heaviest message leave first */
};

struct part {
    struct span span;
    struct message_parts *message;
    char *bare; /* NULL unless it is a sentence */
    bool is_repeated, is_out;
    enum priority priority;
};

struct words {
    struct message_parts *messages;
    guint count, written; /* messages in all, and those that the last words_write took */
    GArray *parts;
    bool was_short;
};

static struct part *part_at(const struct words *self, guint index)
{
    return &g_array_index(self->parts, struct part, index);
}

static size_t size_of(const struct part *part)
{
    return part->span.end - part->span.start;
}

static bool ends_paragraph(const struct part *part)
{
    const char *text = part->message->text;
    int newlines = 0;
    for (size_t at = part->span.end; at > part->span.start && g_ascii_isspace(text[at - 1]); at--)
        newlines += text[at - 1] == '\n';
    return newlines > 1 || !text[part->span.end];
}

/* Whole paragraphs only: "It is optional." says something new each time. The latest copy stays. */
static void mark_repeats(struct words *self, const struct message_parts *message, GHashTable *later)
{
    for (guint first = message->first, last = first; last < message->end; last++) {
        if (!ends_paragraph(part_at(self, last)))
            continue;
        char *paragraph = sentence_bare(message->text, part_at(self, first)->span.start,
                                        part_at(self, last)->span.end);
        bool stands_alone = strlen(paragraph) >= SHORTEST_REPEAT ||
                            (first == message->first && last + 1 == message->end);
        bool is_repeated = !g_hash_table_add(later, paragraph) && stands_alone;
        for (; first <= last; first++)
            part_at(self, first)->is_repeated = is_repeated;
    }
}

static void part_clear(void *part)
{
    g_free(((struct part *)part)->bare);
}

static void add_message(struct words *self, struct message_parts *message, const cJSON *event)
{
    *message = (struct message_parts){json_get_text(event, "text"), event_seq(event),
                                      json_get_int(event, "turn", 0), self->parts->len};
    g_autoptr(GArray) spans = sentences_split(message->text);
    for (guint i = 0; i < spans->len; i++) {
        struct part part = {g_array_index(spans, struct span, i), message};
        if (part.span.kind == SPAN_SENTENCE)
            part.bare = sentence_bare(message->text, part.span.start, part.span.end);
        g_array_append_val(self->parts, part);
    }
    message->end = self->parts->len;
}

struct words *words_new(const GPtrArray *messages)
{
    struct words *self = g_new(struct words, 1);
    *self = (struct words){g_new(struct message_parts, messages->len), messages->len,
                           .parts = g_array_new(false, false, sizeof(struct part))};
    g_array_set_clear_func(self->parts, part_clear);
    for (guint i = 0; i < self->count; i++)
        add_message(self, &self->messages[i], messages->pdata[i]);
    g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = self->count; i-- > 0;)
        mark_repeats(self, &self->messages[i], later);
    return self;
}

void words_free(struct words *self)
{
    g_array_unref(self->parts);
    g_free(self->messages);
    g_free(self);
}

/* What is known of a sentence, wherever the user said it up to the event `until`. */
struct known {
    gint64 until;
    enum priority priority;
};

static void add_known(GHashTable *by_sentence, const cJSON *rule, enum priority priority)
{
    const char *text = json_get_text(rule, "text");
    g_autoptr(GArray) spans = sentences_split(text);
    for (guint i = 0; i < spans->len; i++) {
        const struct span *span = &g_array_index(spans, struct span, i);
        g_hash_table_insert(
            by_sentence, sentence_bare(text, span->start, span->end),
            g_memdup2(&(struct known){event_seq(rule), priority}, sizeof(struct known)));
    }
}

static GHashTable *collect_known(const struct words_request *request)
{
    GHashTable *by_sentence = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    json_foreach (rule, request->rules)
        add_known(by_sentence, rule,
                  json_get_bool(rule, "retired")            ? RETIRED
                  : event_seq(rule) > request->listed_after ? REPEATED
                                                            : RULE);
    json_foreach (rule, request->unpinned)
        add_known(by_sentence, rule, UNPINNED);
    return by_sentence;
}

static enum priority priority_of(const struct part *part, GHashTable *by_sentence,
                                 const cJSON *marks)
{
    if (!part->bare)
        return part->span.kind == SPAN_PASTE ? PASTED : PASTED_EDGE;
    const struct known *known = g_hash_table_lookup(by_sentence, part->bare);
    if (known && part->message->seq <= known->until)
        return part->is_repeated ? MIN(known->priority, REPEATED) : known->priority;
    if (part->is_repeated)
        return REPEATED;
    for (; marks && json_get_int(marks, "0", 0) == part->message->seq; marks = marks->next)
        if (json_get_int(marks, "1", 0) <= (gint64)part->span.start &&
            json_get_int(marks, "2", 0) >= (gint64)part->span.end)
            return FINISHED;
    return LIVE;
}

/* Gives each part its priority, and returns the size of the messages whole. A long message is more
 * often a task than a rule, and frees more room, so it outweighs a short one that is much older. */
static size_t rank_parts(struct words *self, const struct words_request *request)
{
    g_autoptr(GHashTable) by_sentence = collect_known(request);
    const cJSON *marks = json_first(request->finished);
    size_t total = 0;
    for (guint i = 0; i < self->written; i++) {
        struct message_parts *message = &self->messages[i];
        while (marks && json_get_int(marks, "0", 0) < message->seq)
            marks = marks->next;
        message->kept = message->weight = 0;
        for (guint j = message->first; j < message->end; j++) {
            struct part *part = part_at(self, j);
            part->is_out = false;
            part->priority = priority_of(part, by_sentence, marks);
            message->kept += size_of(part);
            message->weight += part->priority == LIVE ? size_of(part) * sqrt(self->written - i) : 0;
        }
        total += TAG_BYTES + message->kept;
    }
    return total;
}

static int by_leaving_order(const void *a, const void *b)
{
    const struct part *left = *(struct part *const *)a, *right = *(struct part *const *)b;
    if (left->priority != right->priority)
        return left->priority < right->priority ? -1 : 1;
    if (left->priority == LIVE && left->message->weight != right->message->weight)
        return left->message->weight > right->message->weight ? -1 : 1;
    if (left->message != right->message)
        return left->message < right->message ? -1 : 1;
    return left > right ? -1 : 1;
}

static guint parts_written(const struct words *self)
{
    return self->written ? self->messages[self->written - 1].end : 0;
}

static void leave_out(struct words *self, const struct words_request *request, size_t total)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < parts_written(self); i++)
        g_ptr_array_add(order, part_at(self, i));
    g_ptr_array_sort(order, by_leaving_order);
    self->was_short = false;
    for (guint i = 0; i < order->len; i++) {
        struct part *part = order->pdata[i];
        self->was_short |= part->priority >= LIVE && total > request->budget;
        if (part->priority > UNPINNED &&
            total <= (part->priority < LIVE ? request->budget : request->limit))
            break;
        part->is_out = true;
        part->message->kept -= size_of(part);
        total -= size_of(part) + (part->message->kept ? 0 : TAG_BYTES);
    }
}

static void append_message(GString *out, const struct words *self,
                           const struct message_parts *message)
{
    g_string_append_printf(out, "<user turn=\"%" G_GINT64_FORMAT "\">\n", message->turn);
    for (guint i = message->first; i < message->end; i++) {
        const struct part *part = part_at(self, i);
        if (!part->is_out)
            g_string_append_len(out, message->text + part->span.start, size_of(part));
        else if (i == message->first || !part[-1].is_out)
            g_string_append(out, GAP);
    }
    g_string_append(out, "\n</user>\n");
}

char *words_write(struct words *self, const struct words_request *request)
{
    self->written = 0;
    while (self->written < self->count && self->messages[self->written].seq < request->end)
        self->written++;
    leave_out(self, request, rank_parts(self, request));
    GString *out = g_string_new(NULL);
    guint gone = 0;
    for (guint i = 0; i < self->written; i++) {
        if (self->messages[i].kept)
            append_message(out, self, &self->messages[i]);
        gone += !self->messages[i].kept;
    }
    if (gone)
        g_string_append_printf(out, "(%u more are left out; recall finds them.)\n", gone);
    return g_string_free(out, false);
}

struct loss {
    gint64 turn;
    size_t bytes;         /* that left with no evidence */
    const char *sentence; /* the first of those, or NULL */
};

static GArray *find_losses(const struct words *self)
{
    GArray *losses = g_array_new(false, false, sizeof(struct loss));
    struct loss *loss = NULL;
    for (guint i = 0; i < parts_written(self); i++) {
        const struct part *part = part_at(self, i);
        if (!part->is_out || part->priority == UNPINNED || part->priority == REPEATED)
            continue;
        if (!loss || loss->turn != part->message->turn) {
            g_array_append_vals(losses, &(struct loss){part->message->turn}, 1);
            loss = &g_array_index(losses, struct loss, losses->len - 1);
        }
        if (part->priority >= LIVE) {
            loss->bytes += size_of(part);
            loss->sentence = loss->sentence ? loss->sentence : part->bare;
        }
    }
    return losses;
}

static cJSON *loss_to_json(const struct loss *loss)
{
    return json_array(json_number(loss->turn), json_number(loss->bytes), NULL);
}

cJSON *words_left_out(const struct words *self)
{
    g_autoptr(GArray) losses = find_losses(self);
    cJSON *list = json_array(NULL);
    for (guint i = 0; i < losses->len; i++)
        json_append(list, loss_to_json(&g_array_index(losses, struct loss, i)));
    return list;
}

static char *turns_as_ranges(const cJSON *left_out, bool has_bytes)
{
    GString *out = g_string_new(NULL);
    gint64 last = -2;
    size_t range = 0; /* where the end of the last range is written */
    json_foreach (entry, left_out) {
        gint64 turn = json_get_int(entry, "0", 0);
        if ((json_get_int(entry, "1", 0) > 0) != has_bytes)
            continue;
        if (turn == last + 1) {
            g_string_append_printf(g_string_truncate(out, range), "-%" G_GINT64_FORMAT, turn);
        } else {
            g_string_append_printf(out, "%s%" G_GINT64_FORMAT, out->len ? ", " : "", turn);
            range = out->len;
        }
        last = turn;
    }
    return g_string_free(out, !out->len);
}

char *words_lost_turns(const cJSON *left_out)
{
    return turns_as_ranges(left_out, true);
}

void words_tell_user(const struct words *self, const cJSON *known, struct history *history)
{
    g_autoptr(GArray) losses = find_losses(self);
    g_autoptr(cJSON) news = json_array(NULL);
    g_autoptr(GString) quoted = g_string_new(NULL);
    known = json_first(known);
    for (guint i = 0, count = 0; i < losses->len; i++) {
        const struct loss *loss = &g_array_index(losses, struct loss, i);
        while (known && json_get_int(known, "0", 0) < loss->turn)
            known = known->next;
        if (json_get_int(known, "0", -1) == loss->turn &&
            json_get_int(known, "1", 0) >= (gint64)loss->bytes)
            continue;
        json_append(news, loss_to_json(loss));
        if (loss->sentence && count++ < MOST_QUOTED) {
            g_autofree char *line = text_one_line(loss->sentence, QUOTED_CHARACTERS);
            g_string_append_printf(quoted, "\n  %" G_GINT64_FORMAT ": %s", loss->turn, line);
        }
    }
    g_autofree char *spent = turns_as_ranges(news, false), *lost = turns_as_ranges(news, true);
    if (spent)
        history_notice(history, "Pasted text or finished requests were left out of turn %s.",
                       spent);
    if (lost)
        history_warn(history,
                     "Your messages no longer all fit. The model does not see all that you said in "
                     "turn %s, and nothing shows that it is finished. Say again what still "
                     "applies.%s",
                     lost, quoted->str);
}

static bool has_lost_words(const cJSON *left_out, gint64 turn)
{
    json_foreach (entry, left_out)
        if (json_get_int(entry, "0", 0) == turn)
            return json_get_int(entry, "1", 0) > 0;
    return false;
}

cJSON *words_to_examine(const struct words *self, const cJSON *known, gint64 *cursor, size_t bytes)
{
    cJSON *sentences = json_array(NULL);
    guint count = self->was_short ? parts_written(self) : 0, first = 0;
    while (first < count && part_at(self, first)->message->seq < *cursor)
        first++;
    for (guint i = 0; i < count; i++) {
        const struct part *part = part_at(self, (first + i) % count);
        /* A sentence is shown whole or not at all, since its end may hold a rule. */
        if (part->priority != LIVE || size_of(part) > LONGEST_EXAMINED)
            continue;
        if (part->is_out && has_lost_words(known, part->message->turn))
            continue;
        if (size_of(part) > bytes) {
            bool is_first = part->message == part_at(self, first % count)->message;
            *cursor = part->message->seq + is_first;
            break;
        }
        bytes -= size_of(part);
        json_append(sentences, json_object("text", json_string(part->bare), "turn",
                                           json_number(part->message->turn), "seq",
                                           json_number(part->message->seq), "start",
                                           json_number(part->span.start), "end",
                                           json_number(part->span.end), NULL));
    }
    return sentences;
}

/* The list stays in order of seq, and a range grows to take in the sentence after it. */
void words_mark_finished(cJSON *finished, const cJSON *sentence)
{
    gint64 seq = event_seq(sentence), start = json_get_int(sentence, "start", 0);
    gint64 end = json_get_int(sentence, "end", 0);
    int place = 0;
    json_foreach (range, finished) {
        if (json_get_int(range, "0", 0) > seq)
            break;
        if (json_get_int(range, "0", 0) == seq && json_get_int(range, "2", 0) == start) {
            cJSON_SetNumberValue(json_get(range, "2"), end);
            return;
        }
        place++;
    }
    json_insert(finished, place,
                json_array(json_number(seq), json_number(start), json_number(end), NULL));
}
