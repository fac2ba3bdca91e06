#include "bench/sim/cache.h"

#include "bench/sim/request.h"

enum { BLOCK = 64 * BYTES_PER_TOKEN, SLOTS = 8 };

static size_t shared_blocks(GBytes *old, const GString *prompt)
{
    size_t length, blocks = 0;
    const char *text = g_bytes_get_data(old, &length);
    while (blocks < MIN(length, prompt->len) / BLOCK &&
           memcmp(text + blocks * BLOCK, prompt->str + blocks * BLOCK, BLOCK) == 0)
        blocks++;
    return blocks;
}

int prompt_cache_add(struct prompt_cache *cache, const GString *prompt)
{
    size_t most = 0;
    for (GList *slot = cache->prompts.head, *next; slot; slot = next) {
        next = slot->next;
        size_t blocks = shared_blocks(slot->data, prompt);
        most = MAX(most, blocks);
        if (blocks == g_bytes_get_size(slot->data) / BLOCK) { /* the new prompt holds all of it */
            g_bytes_unref(slot->data);
            g_queue_delete_link(&cache->prompts, slot);
        }
    }
    if (cache->prompts.length == SLOTS)
        g_bytes_unref(g_queue_pop_tail(&cache->prompts));
    g_queue_push_head(&cache->prompts, g_bytes_new(prompt->str, prompt->len));
    return tokens_in(most * BLOCK);
}

void prompt_cache_clear(struct prompt_cache *cache)
{
    g_queue_clear_full(&cache->prompts, (GDestroyNotify)g_bytes_unref);
}
