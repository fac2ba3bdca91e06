/* The requirements that hold at one turn of a timeline, which it borrows. */
#pragma once

#include "bench/tasks/rest/hard/scenario/timeline.h"

typedef struct spec spec;
struct spec {
    const struct timeline *timeline;
    int turn;
    GPtrArray *of_kind[KINDS]; /* struct requirement, oldest first */
    guint64 explained;         /* the kinds that the prompts have defined so far */
    guint64 settled;           /* likewise the interactions, by their index */
};

/* `withheld` is an item of that turn to leave out, or NULL. */
struct spec *spec_new(const struct timeline *source, int turn,
                      const struct timeline_item *withheld);
void spec_free(struct spec *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spec, spec_free)

/* Loops over an entity's requirements of one kind. */
#define spec_foreach(each, spec, kind, of_entity)                                                  \
    requirements_foreach (each, (spec)->of_kind[kind])                                             \
        if ((each)->entity == (of_entity))

/* Each gives NULL if there is none. `entity` is NULL for a kind that is for the whole API. */
const struct requirement *spec_find(const struct spec *self, enum hard_kind kind,
                                    const struct requirement *entity);
const struct requirement *spec_find_on(const struct spec *self, enum hard_kind kind,
                                       const struct requirement *field_or_link);
const struct requirement *spec_entity_at(const struct spec *self, const char *plural);
const struct requirement *spec_field(const struct spec *self, const struct requirement *entity,
                                     const char *name);
const struct requirement *spec_parent_link(const struct spec *self,
                                           const struct requirement *entity);

/* A field's present name; NULL for NULL. */
const char *spec_name(const struct spec *self, const struct requirement *field);

/* An array with an object for each requirement, which refers to the others by their present names.
 * The renames and removals of fields that an import must know of are among them. */
cJSON *spec_to_json(const struct spec *self);
