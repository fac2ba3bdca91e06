/* The server's prompt cache, which affects the usage that it reports and nothing else. */
#pragma once

#include <glib.h>

/* The prompts last served, newest first. All zeros is an empty cache. */
struct prompt_cache {
    GQueue prompts;
};

/* Stores a copy of `prompt`. Returns how many of its leading tokens were there already. */
int prompt_cache_add(struct prompt_cache *cache, const GString *prompt);
void prompt_cache_clear(struct prompt_cache *cache);
