#include "context/image_mask.h"

#include "context/image.h"

enum { RECENT_IMAGES = 3 };

/* Masks the illustrated events of the view from index `first` up to `end`. */
static cJSON *mask_between(const struct view *view, guint first, guint end)
{
    if (first >= end)
        return NULL;
    return json_object("from", json_number(event_seq(view->illustrated->pdata[first])), "to",
                       json_number(event_seq(view->illustrated->pdata[end - 1])), NULL);
}

/* The number of illustrated events that must go to leave at most `most_seen` images, or as many as
 * a request may hold if the model has seen none of them. */
static guint count_beyond(struct history *history, int most_seen, gint64 most_seen_bytes)
{
    const GPtrArray *events = history_view(history)->illustrated;
    gint64 replied = history_last_reply(history), bytes = 0;
    int count = 0;
    for (guint i = events->len; i-- > 0;) {
        const cJSON *images = json_get(events->pdata[i], "images");
        bool is_seen = event_seq(events->pdata[i]) < replied;
        count += cJSON_GetArraySize(images);
        bytes += images_bytes(images);
        if (count > (is_seen ? most_seen : REQUEST_IMAGES_LIMIT) ||
            bytes > (is_seen ? most_seen_bytes : REQUEST_IMAGE_BYTES))
            return i + 1;
    }
    return 0;
}

bool image_mask_record_take(struct history *history, cJSON *mask)
{
    if (!mask)
        return false;
    json_set(mask, "seq", NULL);
    history_record(history, "image_mask", mask);
    return true;
}

bool image_mask_oldest(struct history *history)
{
    guint end = count_beyond(history, RECENT_IMAGES, REQUEST_IMAGE_BYTES / 2);
    return image_mask_record_take(history, mask_between(history_view(history), 0, end));
}

/* A mask spoils the provider's cache, so it takes more than it must, and comes seldom. */
void image_mask_excess(struct history *history)
{
    if (count_beyond(history, REQUEST_IMAGES_LIMIT, REQUEST_IMAGE_BYTES))
        image_mask_oldest(history);
}

cJSON *image_mask_by_age(struct history *history, enum image_age ages)
{
    const struct view *view = history_view(history);
    gint64 replied = history_last_reply(history);
    guint seen = 0, all = view->illustrated->len;
    while (seen < all && event_seq(view->illustrated->pdata[seen]) < replied)
        seen++;
    if ((ages & IMAGES_SEEN && !seen) || (ages & IMAGES_UNSEEN && seen == all))
        return NULL;
    return mask_between(view, ages & IMAGES_SEEN ? 0 : seen, ages & IMAGES_UNSEEN ? all : seen);
}
