/* Never compacts: the session stops when its window is full. */
#include "context/strategy.h"

const struct strategy strategy_none = {.name = "none"};
