#include "bench/runner/meter.h"
#include "bench/runner/retention.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Single quotes stand for double ones. */
static char *quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static void feed(struct reply *reply, const char *text, GRand *random)
{
    g_autofree char *bytes = quoted(text);
    reply->streamed = g_str_has_prefix(bytes, "data:");
    for (size_t done = 0, length = strlen(bytes), piece = 0; done < length; done += piece) {
        piece = random ? (size_t)g_rand_int_range(random, 1, 40) : length;
        piece = MIN(piece, length - done);
        reply_feed(reply, bytes + done, piece);
    }
    reply_finish(reply);
}

static const char *const one_reply_in_each_format[] = {
    "{'choices':[{'message':{'content':'Hello','tool_calls':[{'function':{'name':'read',"
    "'arguments':'{\\'path\\':1}'}}]}}],'usage':{'prompt_tokens':100,'completion_tokens':7,"
    "'prompt_tokens_details':{'cached_tokens':60,'cache_write_tokens':10}}}",

    "data: {'choices':[{'delta':{'content':'Hel'}}],'usage':{'prompt_tokens':0}}\n\n"
    ": keep-alive\n\n"
    "data: {'choices':[{'delta':{'content':'lo','tool_calls':[{'function':{'name':'read',"
    "'arguments':'{\\'pa'}}]}}],'usage':null}\n\n"
    "data: {'choices':[{'delta':{'tool_calls':[{'function':{'arguments':'th\\':1}'}}]}}]}\n\n"
    "data: {'choices':[],'usage':{'prompt_tokens':100,'completion_tokens':2,'total_tokens':107,"
    "'prompt_tokens_details':{'cached_tokens':60,'cache_write_tokens':10}}}\n\ndata: [DONE]\n\n",

    "{'type':'message','content':[{'type':'text','text':'Hello'},{'type':'tool_use','name':'read',"
    "'input':{'path':1}}],'usage':{'input_tokens':30,'cache_read_input_tokens':60,"
    "'cache_creation_input_tokens':10,'output_tokens':7}}",

    "data: {'type':'message_start','message':{'usage':{'input_tokens':30,'output_tokens':1,"
    "'cache_read_input_tokens':60,'cache_creation_input_tokens':10}}}\n\n"
    "data: {'type':'content_block_delta','delta':{'type':'text_delta','text':'Hello'}}\n\n"
    "data: {'content_block':{'type':'tool_use','name':'read','input':{}}}\n\n"
    "data: {'delta':{'type':'input_json_delta','partial_json':'{\\'path\\':1}'}}\n\n"
    "data: {'type':'message_delta','usage':{'output_tokens':7}}\n\n"
    "data: {'type':'message_stop'}\n\n",

    "data: {'type':'response.output_text.delta','delta':'Hello'}\n\n"
    "data: {'type':'response.completed','response':{'error':null,'output':[{'type':'message',"
    "'content':[{'text':'Hello'}]},{'type':'function_call','name':'read','arguments':"
    "'{\\'path\\':1}'}],'usage':{'input_tokens':100,'output_tokens':7,'input_tokens_details':"
    "{'cached_tokens':60,'cache_write_tokens':10}}}}\n\n",
};

static void every_format_reads_alike_however_it_is_split(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 20 * G_N_ELEMENTS(one_reply_in_each_format); i++) {
        struct reply reply;
        reply_init(&reply);
        feed(&reply, one_reply_in_each_format[i / 20], random);
        assert_true(reply.complete && !reply.error);
        assert_string_equal(reply.text->str, "Hello");
        assert_memory_equal(&reply.tokens, (&(struct tokens){30, 60, 10, 7}), sizeof reply.tokens);
        assert_int_equal(reply.calls->len, 1);
        const struct reply_call *call = reply.calls->pdata[0];
        assert_string_equal(call->name, "read");
        assert_string_equal(call->arguments->str, "{\"path\":1}");
        reply_clear(&reply);
    }
}

static void exchange(struct meter *meter, const char *text, bool tools, long status,
                     const char *answer)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_string_printf(body, "{\"messages\":[{\"content\":\"%s\"}]%s}", text,
                    tools ? ",\"tools\":[{\"name\":\"berth_id\"}]" : "");
    struct metered_request *request = meter_request(meter, body, NULL);
    struct reply reply;
    reply_init(&reply);
    reply.status = status;
    feed(&reply, answer, NULL);
    meter_reply(meter, request, &reply);
    reply_clear(&reply);
}

#define SAYS(text) "{'choices':[{'message':{'content':'" text "'}}]}"
#define CALLS(name, arguments)                                                                     \
    "{'choices':[{'message':{'tool_calls':[{'function':{'name':'" name "','arguments':" arguments  \
    "}}]}}],'usage':{'prompt_tokens':500,'completion_tokens':5}}"
#define SUMMARY "The vessels and their berths are done, and the crews come next."

static void compactions_are_seen_and_measured(void **state G_GNUC_UNUSED)
{
    struct budget budget = {0};
    struct meter *meter = meter_new(&(struct meter_options){&budget});
    g_autofree char *history = g_strnfill(2000, 'x');
    g_autofree char *facts = quoted("{'rules':['[3.0] Keep it short.','[12.0] Be kind.'],"
                                    "'names':['vessels','berth','berth_id']}");
    meter_begin_take(meter, json_parse(facts, -1, NULL), &(struct last_request){0});
    exchange(meter, history, true, 200, CALLS("write", "{'file_path':'/w/a.py'}"));
    exchange(meter, history, true, 200, CALLS("read", "{'file_path':'a.py'}"));
    exchange(meter, history, false, 200, SAYS(SUMMARY));
    exchange(meter, "Keep  it\\nshort. " SUMMARY, true, 200,
             CALLS("bash", "{'command':'cat a.py'}"));
    exchange(meter, history, true, 200, CALLS("read", "{'file_path':'a.py'}"));
    exchange(meter, history, false, 200, SAYS(SUMMARY));
    exchange(meter, "Nothing of it.", true, 200, CALLS("read", "{'file_path':'new.py'}"));

    g_autoptr(cJSON) traffic = meter_read(meter);
    g_autofree char *found = json_print(json_get(traffic, "compactions"));
    g_autofree char *expected =
        quoted("[{'rules':2,'rules_kept':1,'names':3,'names_kept':1,'before':500,'summarised':true,"
               "'fallback':false,'after':500},{'rules':2,'rules_kept':0,'names':3,'names_kept':0,"
               "'before':500,'summarised':true,'fallback':true,'after':500}]");
    assert_string_equal(found, expected);
    assert_int_equal(json_get_int(traffic, "rereads", 0), 1);
    assert_int_equal(json_get_int(traffic, "summaries", 0), 2);
    assert_int_equal(json_get_int(traffic, "estimated", 0), 2);
    assert_int_equal(json_get_int(traffic, "step_tokens.uncached", 0), 2500);
    assert_in_range(json_get_int(traffic, "summary_tokens.uncached", 0), 1000, 1050);
    assert_int_equal(traffic_tokens(traffic), budget.tokens);
    meter_free(meter);
}

static void a_read_is_seen_whatever_the_tool(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *tool, *arguments;
        bool reads;
    } calls[] = {
        {"read", "{'filePath':'/w/a.py'}", true},
        {"bash", "{'command':'cat -n a.py'}", true},
        {"exec_command", "{'cmd':'cat -n a.py'}", true},
        {"file_editor", "{'command':'view','path':'/w/a.py'}", true},
        {"file_editor", "{'command':'str_replace','path':'/w/a.py'}", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char *text = quoted(calls[i].arguments);
        g_autoptr(cJSON) arguments = json_parse(text, -1, NULL);
        bool reads = false;
        g_autofree char *file = call_file(calls[i].tool, arguments, &reads);
        assert_non_null(file);
        assert_string_equal(file, "a.py");
        assert_int_equal(reads, calls[i].reads);
    }
}

static void fewer_tools_are_no_compaction(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = quoted("{'input':'Go.','tools':[{'name':'read'},{'name':'write'}]}");
    g_autoptr(cJSON) request = json_parse(text, -1, NULL);
    assert_int_equal(request_size(request), strlen("Go."));
}

static void the_last_exchange_names_the_ending(void **state G_GNUC_UNUSED)
{
    static const struct {
        long status;
        const char *answer, *ending;
    } cases[] = {
        {200, SAYS("Done."), "answer"},
        {200, CALLS("bash", "'{}'"), "calls"},
        {200, CALLS("bash", "'{\\'cut'"), "invalid_call"},
        {200, SAYS("<tool_call>bash</tool_call>"), "invalid_call"},
        {400, "{'error':{'code':'context_length_exceeded'}}", "overflow"},
        {400, "{'error':{'message':'a call has no result'}}", "rejected"},
        {502, "<html>Bad gateway", "unavailable"},
        {200, "data: {'choices':[{'delta':{'content':'Cut'}}]}\n\n", "unavailable"},
        {200, "data: {'error':'overloaded'}\n\ndata: [DONE]\n\n", "unavailable"},
    };
    struct meter *meter = meter_new(&(struct meter_options){&(struct budget){0}});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        exchange(meter, "Go.", true, cases[i].status, cases[i].answer);
        g_autoptr(cJSON) traffic = meter_read(meter);
        assert_string_equal(json_get_text(traffic, "ending"), cases[i].ending);
    }
    meter_free(meter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_reads_alike_however_it_is_split),
        cmocka_unit_test(compactions_are_seen_and_measured),
        cmocka_unit_test(a_read_is_seen_whatever_the_tool),
        cmocka_unit_test(fewer_tools_are_no_compaction),
        cmocka_unit_test(the_last_exchange_names_the_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
