/* A stream gives the same events however it is split. */
#include "base/sse.h"
#include "tests/fuzz/fuzz.h"

static void collect(const char *data, size_t length, void *events)
{
    g_string_append_printf(events, "%zu:", length);
    g_string_append_len(events, data, length);
}

static GString *events_of(const char *bytes, size_t length, size_t piece)
{
    GString *events = g_string_new(NULL);
    struct sse sse;
    sse_init(&sse, collect, events);
    for (size_t at = 0; at < length; at += piece)
        g_assert_true(sse_feed(&sse, bytes + at, MIN(piece, length - at)));
    sse_finish(&sse);
    sse_clear(&sse);
    return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GString) whole = events_of((const char *)bytes, length, length);
    g_autoptr(GString) split = events_of((const char *)bytes, length, 1 + length % 7);
    g_assert_true(g_string_equal(whole, split));
    return 0;
}
