/* Choosing images to leave out of requests.
 *
 * A choice is an "image_mask" event, {"from", "to", "reason"?}, which masks the images of the
 * events with those numbers and between them. It is part of the conversation, so a resume keeps it
 * and a rewind takes it back. */
#pragma once

#include "context/view.h"

/* Masks all but the newest few images, and those that the model has yet to see. False if there
 * are no others. */
bool image_mask_oldest(struct history *history);

/* The same, but only if the next request would be over the providers' limits on images. */
void image_mask_excess(struct history *history);

enum image_age { IMAGES_SEEN = 1, IMAGES_UNSEEN = 2 }; /* by whether the model has replied since */

/* The caller's fields for a mask of the images of those ages, which is not recorded yet. NULL
 * unless there are some of each age. */
cJSON *image_mask_by_age(struct history *history, enum image_age ages);

/* Records `mask` under a new number, unless it is NULL, and says whether it did. */
bool image_mask_record_take(struct history *history, cJSON *mask);
