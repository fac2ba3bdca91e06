#include "base/error.h"
#include "base/text.h"
#include "bench/tasks/rest/tester/tester.h"

enum { MOST_DETAILED = 12, MOST_OUTPUT = 3000 };

const char *const test_cause_names[] = {
    "server down", "standing rule", "rename",     "missing feature", "unrequested feature",
    "delete rule", "nullability",   "validation", "regression",      NULL};

static const char *const feedback_level_names[] = {"minimal", "names", "detailed", NULL};

bool feedback_level_parse(const char *name, enum feedback_level *level, GError **error)
{
    for (*level = 0; feedback_level_names[*level]; ++*level)
        if (g_ascii_strcasecmp(name, feedback_level_names[*level]) == 0)
            return true;
    return error_set(error, "there is no feedback level \"%s\": use minimal, names or detailed",
                     name);
}

static void test_free(void *data)
{
    struct test *test = data;
    g_free(test->name);
    g_free(test->request);
    g_free(test->expected);
    g_free(test->got);
    g_free(test);
}

struct verdict *verdict_new(void)
{
    struct verdict *self = g_new0(struct verdict, 1);
    self->tests = g_ptr_array_new_with_free_func(test_free);
    self->most_detailed = MOST_DETAILED;
    return self;
}

void verdict_free(struct verdict *self)
{
    if (self)
        g_ptr_array_unref(self->tests);
    g_free(self);
}

void verdict_count_failure(struct verdict *self, struct test *test, enum test_cause cause)
{
    test->cause = cause;
    self->cause = self->failed++ ? MIN(self->cause, cause) : cause;
}

struct verdict *verdict_not_started(const char *trouble, const char *output)
{
    g_autofree char *safe = text_for_terminal(output ?: "");
    g_autofree char *clipped = g_strchomp(text_clip(safe, MOST_OUTPUT));
    g_autoptr(GString) got = g_string_new(trouble);
    if (*clipped)
        g_string_append_printf(got, "\nIt printed:\n%s", clipped);
    g_string_replace(got, "\n", "\n    ", 0);

    struct test *test = g_new(struct test, 1);
    *test = (struct test){.name = g_strdup("server: starts"),
                          .cause = CAUSE_SERVER_DOWN,
                          .request = g_strdup("./run.sh"),
                          .expected = g_strdup("a server that listens on 127.0.0.1:$PORT"),
                          .got = g_strdup(got->str)};
    struct verdict *self = verdict_new();
    g_ptr_array_add(self->tests, test);
    self->failed = 1;
    self->cause = CAUSE_SERVER_DOWN;
    return self;
}

/* Details go to the first failure of each subject before a second of any, so that one bad field
 * cannot crowd out the others. */
static GHashTable *choose_detailed(const struct verdict *self)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0;
             i < self->tests->len && (int)g_hash_table_size(chosen) < self->most_detailed; i++) {
            struct test *test = self->tests->pdata[i];
            if (!test->passed &&
                (pass ||
                 g_hash_table_add(subjects, g_strndup(test->name, strcspn(test->name, ":")))))
                g_hash_table_add(chosen, test);
        }
    }
    return chosen;
}

char *verdict_feedback(const struct verdict *self, enum feedback_level level)
{
    if (!self->failed)
        return g_strdup_printf("All %u tests passed.\n", self->tests->len);
    if (level == FEEDBACK_MINIMAL)
        return g_strdup("The tests failed.\n");
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "%d of %u tests failed. The others passed; any that rest on these were not run.\n\n",
        self->failed, self->tests->len);
    g_autoptr(GHashTable) detailed = choose_detailed(self);
    for (guint i = 0; i < self->tests->len; i++) {
        const struct test *test = self->tests->pdata[i];
        if (!test->passed)
            g_string_append_printf(text, "FAIL %s\n", test->name);
        if (level == FEEDBACK_DETAILED && g_hash_table_contains(detailed, test))
            g_string_append_printf(text, "  request:  %s\n  expected: %s\n  got:      %s\n",
                                   test->request, test->expected, test->got);
    }
    return g_string_free(text, false);
}

cJSON *verdict_to_json(const struct verdict *self)
{
    cJSON *causes = cJSON_CreateObject(), *failures = cJSON_CreateArray();
    for (guint i = 0; i < self->tests->len; i++) {
        const struct test *test = self->tests->pdata[i];
        if (test->passed)
            continue;
        const char *cause = test_cause_names[test->cause];
        json_set(causes, cause, json_number(json_get_number(causes, cause, 0) + 1));
        json_append(failures,
                    json_object("name", json_string(test->name), "cause", json_string(cause),
                                "request", json_string(test->request), "expected",
                                json_string(test->expected), "got", json_string(test->got), NULL));
    }
    return json_object("passed", json_bool(!self->failed), "total", json_number(self->tests->len),
                       "failed", json_number(self->failed), "requests", json_number(self->requests),
                       "cause", self->failed ? json_string(test_cause_names[self->cause]) : NULL,
                       "causes", causes, "failures", failures, NULL);
}
