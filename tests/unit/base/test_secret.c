#include "base/jsonrpc.h"
#include "base/secret/harvest.h"
#include "base/secret/redactor.h"
#include "base/test_output/report.h"
#include "base/wait.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define HIDDEN SECRET_PLACEHOLDER

/* In two parts, so that no scanner takes this file for a leak. */
#define BODY "Zq8vK2mW7xT4nB9cR3fLp5Hd6Js1Gy0Ue8Aw"
#define GITHUB "ghp_" BODY

static void assert_redacted(const char *text, const char *expected)
{
    g_autofree char *redacted = secret_redacted(text);
    assert_string_equal(redacted, expected ? expected : text);
}

static void shapes_are_found(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"token " GITHUB ".", "token " HIDDEN "."},
        {"a\\n" GITHUB, "a\\n" HIDDEN},
        {"\033[1;31m" GITHUB, "\033[1;31m" HIDDEN},
        {"q=%3D" GITHUB, "q=%3D" HIDDEN},
        {"AKIA"
         "J7Q2M4XW9K3LP5ZD,",
         HIDDEN ","},
        {"sk-ant-"
         "api03-" BODY "-_" BODY,
         HIDDEN},
        {"sk_live_" BODY, HIDDEN},
        {"eyJ"
         "hbGciOiJIUzI1NiJ9.eyJ"
         "zdWIiOiIxIn0." BODY,
         HIDDEN},
        {"> Authorization: Bearer " BODY, "> Authorization: Bearer " HIDDEN},
        {"redis://:s3cr@t!@cache:6379/0", "redis://:" HIDDEN "@cache:6379/0"},
        {"https://me:winter@example.com/a@b", "https://me:" HIDDEN "@example.com/a@b"},
        {"\"-----BEGIN PRIVATE KEY-----\\n" BODY "\\nAb3dEf8h==\\n-----END PRIVATE KEY-----\\n\"",
         "\"-----BEGIN PRIVATE KEY-----\\n" HIDDEN "\\n" HIDDEN
         "\\n-----END PRIVATE KEY-----\\n\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_redacted(cases[i][0], cases[i][1]);
}

static void lookalikes_are_left(G_GNUC_UNUSED void **state)
{
    static const char *const cases[] = {
        "task-" BODY,
        "sk-estimator-doc-link-with-a-long-name",
        "sk-ant-your-own-key-goes-right-here",
        "ghp_"
        "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "npm_config_registry_and_other_long_settings",
        "Bearer authentication_is_described_below",
        "postgres://user:password@localhost postgres://postgres:postgres@db",
        "https://x:${TOKEN}@host https://x:$TOKEN@host https://%s:%s@host https://{u}:{secret}@h",
        "http://localhost:3000/@scope/name ssh://git@host:22/a http://a:80?to=b@c",
        "if (line == \"-----BEGIN RSA PRIVATE KEY-----\") return parse_private_key_from_lines();",
        "-----BEGIN CERTIFICATE-----\n" BODY,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_redacted(cases[i], NULL);
}

static void variables_go_by_name_and_value(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *name, *value;
        bool named, alone; /* redacted after its name; and anywhere */
    } cases[] = {
        {"GITHUB_TOKEN", "abcdef123", true, true},
        {"npm_config_authToken", "correct horse battery", true, true},
        {"SECRET_KEY_BASE", "longplainlowercase", true, true},
        {"AWS_SECRET_ACCESS_KEY", "/Jq2+x9Lm/Wp4zK8", true, true},
        {"AWS_ACCESS_KEY_ID", "7Q2M4XW9K3LP", true, true},
        {"SMTP_PASSWORD", "{k4!wintry", true, true},
        {"MYSQL_PWD", "mysql", true, false},
        {"DB_PASSWORD", "12345678", true, false},
        {"USE_TOKEN", "TRUE"},
        {"MAX_TOKEN", "100000"},
        {"SSH_AUTH_SOCK", "/tmp/ssh-Xk2Lq9Wm4z/agent.1"},
        {"GOOGLE_APPLICATION_CREDENTIALS", "~/service-account-4711.json"},
        {"TOKEN_URL", "https://login.example.com/oauth2/token"},
        {"GIT_CONFIG_KEY_0", "safe.directory"},
        {"GIT_AUTHOR_NAME", "Somebody With A Name"},
        {"GITHUB_SHA", "9f2c4e7a1b3d5f60718293a4b5c6d7e8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat(cases[i].name, "=", cases[i].value, NULL);
        g_autofree char *hidden = g_strconcat(cases[i].name, "=" HIDDEN, NULL);
        harvest_variable(cases[i].name, cases[i].value);
        assert_redacted(line, cases[i].named ? hidden : NULL);
        assert_redacted(cases[i].value, cases[i].alone ? HIDDEN : NULL);
    }
    assert_redacted("MYSQL_PWD=mysqldump", NULL);
}

static void files_give_their_values(G_GNUC_UNUSED void **state)
{
    harvest_file("\uFEFFexport API_KEY = 'first value 1' # note\r\n"
                 "NODE_ENV=production\rREGION=eu-central-1\nMODEL=gpt-4o-mini\n"
                 "# OLD_TOKEN=second2 # was\n"
                 "//registry.example.com/:_authToken=third3\n"
                 "{\"host\": \"db.example.com\", \"nested\": {\"password\": \"fourth4\"}}\n"
                 "db:5432:app:me:fifth5\n"
                 "https://me:sixth%406@example.com\n"
                 "MULTI=\"line\nS3v3nth7Line9xQ==\n\"\n",
                 SECRET_VALUE);
    assert_redacted("first value 1, second2, third3, fourth4, fifth5, sixth@6, S3v3nth7Line9xQ==",
                    HIDDEN ", " HIDDEN ", " HIDDEN ", " HIDDEN ", " HIDDEN ", " HIDDEN ", " HIDDEN);
    harvest_file("PASSWORD={eighth8\nDB={tls,password='ninth9'}\n", SECRET_VALUE);
    assert_redacted("{eighth8 ninth9", HIDDEN " " HIDDEN);
    assert_redacted("NODE_ENV=production REGION=eu-central-1 gpt-4o-mini db.example.com", NULL);
}

static void the_longest_counts_and_so_does_a_cut_one(G_GNUC_UNUSED void **state)
{
    secret_add("prefix-of-another");
    secret_add("prefix-of-another-1");
    secret_add("prefix-of-another-3");
    secret_add("u7Rk2Xw9Qm4Lz8Bn5Vc1Td");
    assert_redacted("prefix-of-another-3 prefix-of-another-2 prefix-of-anoth",
                    HIDDEN " " HIDDEN "-2 prefix-of-anoth");
    assert_redacted("u7Rk2Xw9Qm4Lz8…", HIDDEN "…");
}

static void revealing_spares_api_keys_and_can_be_taken_back(G_GNUC_UNUSED void **state)
{
    static const char text[] = "the-api-key-of-stamina opened123 " GITHUB;
    secret_add("the-api-key-of-stamina");
    harvest_variable("A_TOKEN", "opened123");
    secret_reveal_invented(text);
    assert_redacted(text, HIDDEN " " HIDDEN " " GITHUB);
    secret_reveal(text, strlen(text), SECRET_API_KEY);
    assert_redacted(text, HIDDEN " opened123 " GITHUB);
    secret_conceal_all();
    assert_redacted(text, HIDDEN " " HIDDEN " " HIDDEN);
}

static void json_that_is_one_string_is_redacted(G_GNUC_UNUSED void **state)
{
    g_autoptr(cJSON) json = json_string("use " GITHUB);
    secret_redact_json(json, NULL);
    assert_string_equal(json->valuestring, "use " HIDDEN);
}

static void a_childs_last_words_are_redacted_before_they_are_cut(G_GNUC_UNUSED void **state)
{
    const char *token = GITHUB;
    const char *const argv[] = {"sh", "-c", "printf '%s %570s' $0 end >&2", token, NULL};
    struct jsonrpc connection = {jsonrpc_over_child(argv, NULL, NULL, NULL)};
    g_autoptr(GError) error = NULL;
    assert_null(jsonrpc_await(&connection, WAIT_FOREVER, &error));
    assert_string_equal(error->message, "it exited, saying: " HIDDEN " end");
    jsonrpc_clear(&connection);
}

static void a_failures_detail_is_redacted_before_it_is_cut(G_GNUC_UNUSED void **state)
{
    struct test_report *report = test_report_new();
    struct test_result *result = test_report_record(report, "a", TEST_FAILED);
    g_autofree char *line = g_strdup_printf("%230s %s", "got", GITHUB);
    test_report_explain(report, result, line);
    assert_null(strstr(result->detail->str, "ghp_"));
    test_report_free(report);
}

static void collect(const char *bytes, size_t length, void *out)
{
    g_string_append_len(out, bytes, length);
}

static void any_split_gives_the_same_text(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = {
        GITHUB,
        "pass phrase 42",
        "k3Yq8Zr1Mx6Wd2",
        "amqp://a:b0b0@c",
        "Bearer " BODY,
        "ghp",
        "é",
        "plain words",
        "-----BEGIN EC PRIVATE KEY-----\n" BODY "\n-----END EC PRIVATE KEY-----",
    };
    static const char *const gaps[] = {" ", "\n", "\"", "\r\n"};
    harvest_variable("PASSPHRASE", "pass phrase 42");
    secret_add("k3Yq8Zr1Mx6Wd2");
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int trial = 0; trial < 500; trial++) {
        g_autoptr(GString) text = g_string_new(NULL), out = g_string_new(NULL);
        for (int i = 0; i < 12; i++)
            g_string_append_printf(text, "%s%s", pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)],
                                   gaps[g_rand_int(random) % G_N_ELEMENTS(gaps)]);
        struct redactor redactor;
        redactor_init(&redactor, collect, out);
        for (size_t at = 0, step; at < text->len; at += step) {
            step = 1 + g_rand_int(random) % MIN(text->len - at, trial % 2 ? 4 : 90);
            redactor_feed(&redactor, text->str + at, step);
            if (g_rand_boolean(random))
                redactor_flush(&redactor, false);
        }
        redactor_flush(&redactor, true);
        redactor_clear(&redactor);
        assert_redacted(text->str, out->str);
        assert_null(strstr(out->str, BODY));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_found),
        cmocka_unit_test(lookalikes_are_left),
        cmocka_unit_test(variables_go_by_name_and_value),
        cmocka_unit_test(files_give_their_values),
        cmocka_unit_test(the_longest_counts_and_so_does_a_cut_one),
        cmocka_unit_test(revealing_spares_api_keys_and_can_be_taken_back),
        cmocka_unit_test(json_that_is_one_string_is_redacted),
        cmocka_unit_test(a_childs_last_words_are_redacted_before_they_are_cut),
        cmocka_unit_test(a_failures_detail_is_redacted_before_it_is_cut),
        cmocka_unit_test(any_split_gives_the_same_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
