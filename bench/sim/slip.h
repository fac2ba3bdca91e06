/* Coding slips: small mistakes in the member that a change is about. */
#pragma once

#include "bench/sim/desk.h"
#include "bench/sim/sim.h"

/* Starts the line of a test's failure, as in "FAIL patient.age: maximum". */
#define SLIP_REPORT "FAIL "

/* Spoils `schema` with the slips of the changes in view, but for those that feedback has since
 * pointed at. `before` is the solution's files as the turn began. */
void slips_commit(const struct sight *sight, const struct sim_settings *settings, struct desk *desk,
                  GTree *before, struct schema *schema);
