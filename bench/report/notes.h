/* What a reader must know before believing the tables. */
#pragma once

#include "base/json.h"

/* Sentences: whether the model was simulated, the settings, the prices, and what is left out. */
cJSON *report_notes(const cJSON *report);
