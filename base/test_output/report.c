#include "base/test_output/report.h"

#include "base/secret.h"
#include "base/text.h"

#define BROKEN " (cannot run)"

enum { EXPLAINED_LIMIT = 2000, DETAIL_LINE_LIMIT = 240, ROOM_FOR_FAILURES = 1000 };

static void forget_detail(struct test_result *result)
{
    if (result->detail)
        g_string_free(g_steal_pointer(&result->detail), true);
    g_clear_pointer(&result->place, g_free);
    g_clear_pointer(&result->origin, g_free);
}

static void result_free(void *data)
{
    struct test_result *result = data;
    forget_detail(result);
    g_free(result->name);
    g_free(result);
}

struct test_report *test_report_new(void)
{
    struct test_report *self = g_new0(struct test_report, 1);
    self->results = g_ptr_array_new_with_free_func(result_free);
    self->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return self;
}

void test_report_free(struct test_report *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->results);
    g_free(self->output);
    g_free(self);
}

char *test_name_bounded(const char *name)
{
    if (strlen(name) <= REPORT_NAME_LIMIT)
        return g_strdup(name);
    return g_strdup_printf("%.*s…%08x", (int)text_floor(name, REPORT_NAME_LIMIT - 11), name,
                           g_str_hash(name));
}

struct test_result *test_report_record(struct test_report *self, const char *name,
                                       enum test_outcome outcome)
{
    g_autofree char *key = test_name_bounded(name);
    struct test_result *result = g_hash_table_lookup(self->by_name, key);
    if (!result) {
        guint limit = REPORT_TEST_LIMIT + (outcome == TEST_FAILED ? ROOM_FOR_FAILURES : 0);
        if (self->results->len >= limit) {
            self->unnamed_passes += outcome == TEST_PASSED;
            self->hides_passes = true;
            return NULL;
        }
        result = g_new0(struct test_result, 1);
        result->name = g_steal_pointer(&key);
        g_ptr_array_add(self->results, result);
        g_hash_table_insert(self->by_name, result->name, result);
    }
    result->outcome = MAX(result->outcome, outcome);
    if (result->outcome == TEST_PASSED || result->outcome == TEST_SKIPPED) {
        self->explained -= result->detail != NULL;
        forget_detail(result);
    }
    return result;
}

struct test_result *test_report_record_broken(struct test_report *self, const char *name)
{
    g_autofree char *label = g_strconcat(name, BROKEN, NULL);
    return test_report_record(self, label, TEST_FAILED);
}

bool test_name_is_broken(const char *name)
{
    return g_str_has_suffix(name, BROKEN);
}

const char *test_name_leaf(const char *name)
{
    static const char *const separators[] = {" › ", "::", "."};
    const char *leaf = name;
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        const char *last = g_strrstr_len(leaf, strcspn(leaf, i ? "[" : ""), separators[i]);
        bool is_prose = separators[i][0] == '.' && (leaf != name || strchr(name, ' '));
        if (last && !is_prose)
            leaf = last + strlen(separators[i]);
    }
    return leaf;
}

static bool open_detail(struct test_report *self, struct test_result *result)
{
    if (!result->detail && self->explained < EXPLAINED_LIMIT) {
        result->detail = g_string_new(NULL);
        self->explained++;
    }
    return result->detail;
}

/* Addresses say nothing, and would make the same failure look new in each run. */
static void drop_addresses(GString *text, size_t start)
{
    static const char mark[] = " at 0x";
    for (const char *found; (found = strstr(text->str + start, mark));) {
        size_t length = strlen(mark) + strspn(found + strlen(mark), "0123456789abcdef");
        start = found - text->str;
        if (found[length] == '>')
            g_string_erase(text, start, length);
        else
            start += length;
    }
}

void test_report_explain(struct test_report *self, struct test_result *result, const char *line)
{
    if (!result || text_is_blank(line) || !open_detail(self, result))
        return;
    GString *detail = result->detail;
    if (detail->len >= REPORT_DETAIL_LIMIT - DETAIL_LINE_LIMIT / 4)
        return;
    g_autofree char *safe = secret_redacted(line); /* a secret that is cut is not recognised */
    size_t length = strlen(safe), space = MIN(DETAIL_LINE_LIMIT, REPORT_DETAIL_LIMIT - detail->len);
    size_t start = detail->len;
    g_string_append_len(detail, safe, length <= space ? length : text_floor(safe, space));
    g_string_append(detail, length <= space ? "\n" : "…\n");
    drop_addresses(detail, start);
}

static bool is_library(const char *file)
{
    static const char *const marks[] = {"site-packages/", "dist-packages/", "/lib/python",
                                        "node_modules/",  "node:",          "/rustc/",
                                        "/src/testing/",  "/src/runtime/",  "<frozen "};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(file, marks[i]))
            return true;
    return false;
}

void test_result_locate(struct test_result *result, const char *file, const char *line)
{
    if (!result || is_library(file) || strlen(file) + strlen(line) > REPORT_NAME_LIMIT)
        return;
    g_autofree char *place = g_strconcat(file, ":", line, NULL);
    if (!text_equal(place, result->place))
        text_assign(result->place ? &result->origin : &result->place, place);
}

void test_report_copy_detail(struct test_report *self, struct test_result *result,
                             const struct test_result *source)
{
    if (!result || result->detail || result->outcome != TEST_FAILED)
        return;
    if (source->detail && open_detail(self, result))
        g_string_assign(result->detail, source->detail->str);
    text_assign(&result->place, source->place);
    text_assign(&result->origin, source->origin);
}

void test_report_merge(struct test_report *self, const struct test_report *other,
                       const char *prefix)
{
    for (guint i = 0; i < other->results->len; i++) {
        const struct test_result *source = other->results->pdata[i];
        g_autofree char *name = g_strconcat(prefix, source->name, NULL);
        bool unfinished = source->outcome == TEST_UNFINISHED;
        struct test_result *result =
            test_report_record(self, name, unfinished ? TEST_FAILED : source->outcome);
        test_report_copy_detail(self, result, source);
        if (unfinished)
            test_report_explain(self, result, "It started and never finished.");
    }
    self->unnamed_passes += other->unnamed_passes;
    self->unnamed_skips += other->unnamed_skips;
    self->hides_passes |= other->hides_passes;
}

bool test_report_is_green(const struct test_report *self)
{
    return !self->status && !self->timed_out && !test_report_count(self, TEST_FAILED);
}

gint64 test_report_count(const struct test_report *self, enum test_outcome outcome)
{
    gint64 count = outcome == TEST_PASSED    ? self->unnamed_passes
                   : outcome == TEST_SKIPPED ? self->unnamed_skips
                                             : 0;
    for (guint i = 0; i < self->results->len; i++)
        count += ((const struct test_result *)self->results->pdata[i])->outcome == outcome;
    return count;
}
