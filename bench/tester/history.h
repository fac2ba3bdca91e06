/* What the turns so far add to the schema: what is gone, and what has just changed. */
#pragma once

#include "bench/tester/exam.h"

/* Something that was removed or renamed, and whose name is not in use again. */
struct ghost {
    const char *entity; /* as it is called now, if the ghost is a member */
    const char *member;
    const struct entity *was; /* the entity just before */
};

GArray *history_ghosts(const struct scenario *source, int turn);

/* The change of this turn that is about a member, its entity, or a field that it uses; or NULL. */
const struct change *history_change(const struct exam *exam, const char *entity,
                                    const char *member);

/* A bit for each kind of rule, live or withdrawn, that could bear on what `change` says of a
 * member. */
unsigned history_rules(const struct exam *exam, const struct change *change, const char *member);

/* A member as it was before a change to it. */
struct former {
    int turn; /* of the change */
    const struct change *change;
    const struct entity *entity; /* just before; the change has the member's name there */
};

/* One for each change of this kind that a member has had, under any of its names. */
GArray *history_formers(const struct exam *exam, const struct entity *entity, const char *member,
                        enum change_kind kind);

/* What has become of a field of a former entity, or NULL if it was removed or retyped. */
const struct field *history_successor(const struct exam *exam, const struct former *former,
                                      const char *field);
