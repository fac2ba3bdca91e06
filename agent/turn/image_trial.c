#include "agent/turn/image_trial.h"

#include "context/image_mask.h"

static const enum image_age order[] = {IMAGES_SEEN, IMAGES_UNSEEN, IMAGES_SEEN | IMAGES_UNSEEN};

void image_trial_clear(struct image_trial *self)
{
    g_clear_pointer(&self->mask, cJSON_Delete);
}

bool image_trial_can_go_on(const struct image_trial *self, struct history *history)
{
    return history_view(history)->illustrated->len &&
           (self->mask || self->tried < G_N_ELEMENTS(order));
}

void image_trial_next(struct image_trial *self, struct history *history, const char *refusal)
{
    image_trial_clear(self);
    while (!self->mask && self->tried < G_N_ELEMENTS(order)) {
        enum image_age ages = order[self->tried++];
        self->mask = image_mask_by_age(history, ages);
        if (self->mask && ages & IMAGES_UNSEEN)
            json_set(self->mask, "reason", json_string(refusal));
    }
}

GPtrArray *image_trial_events(const struct image_trial *self, const struct history *history)
{
    if (!self->mask)
        return NULL;
    json_set(self->mask, "seq", json_number(history_last(history) + 1));
    json_set(self->mask, "type", json_string("image_mask"));
    GPtrArray *events = g_ptr_array_new();
    g_ptr_array_extend(events, (GPtrArray *)history_events(history), NULL, NULL);
    g_ptr_array_add(events, self->mask);
    return events;
}

void image_trial_keep(const struct image_trial *self, struct history *history)
{
    image_mask_record_take(history, json_copy(self->mask));
}
