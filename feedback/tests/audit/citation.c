/* Code cannot tell whether a request really calls for a change, so the user is shown both. It can
 * tell that the words are the user's, that they were not cut out of a prohibition, and that they
 * say more than "make the tests pass". The last two checks know English alone. */
#include "feedback/tests/audit/citation.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"

#define NEGATION "(?:not|never|don t|dont|without|no)"

static const char cited[] =
    "^[\\W_]*You (?:asked|said|wrote)\\b[^\"“„«\\n]{0,12}[\"“„«](.+)[\"”“»]";
static const char negated[] = "\\b" NEGATION "(?: \\w+){0,2} $";
static const char forbids[] =
    "\\b" NEGATION
    "(?: \\w+){0,2} (?:chang|modif|touch|edit|delet|remov|skip|weaken|alter|rewrit)\\w*"
    "(?: (?:the|any|of|existing|my|our|a|to))* tests?\\b|\\bleave the tests (?:alone|as they are)";
static const char says_nothing[] =
    "^(?: "
    "(?:make|get|fix|keep|repair|ensure|sure|the|this|that|these|all|a|it|them|so|and|to|do|is|"
    "are|please|again|failing|failed|broken|red|green|tests?|suite|ci|build|bugs?|code|pass|passes|"
    "passing|work|go|on|continue|they|must|should))+ $";

struct search {
    const char *quote;
    bool found, is_negated, is_forbidden, in_last_turn;
};

/* The words of `text` in lower case, each with one character on either side: a newline where a
 * clause ends, and otherwise a space. */
static char *words_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1), *folded = g_utf8_casefold(valid, -1);
    GString *words = g_string_new("\n");
    for (const char *at = folded; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        char *last = &words->str[words->len - 1];
        char gap = letter < 0x80 && strchr(".,;:!?\n", (int)letter) ? '\n' : ' ';
        bool may_be_a_word = g_unichar_isalnum(letter) && g_unichar_iswide(letter);
        if (may_be_a_word) {
            g_string_append(words, strchr(" \n", *last) ? "" : " ");
            g_string_append_c(g_string_append_unichar(words, letter), ' ');
        } else if (g_unichar_isalnum(letter) || g_unichar_ismark(letter))
            g_string_append_unichar(words, letter);
        else if (*last != ' ' && *last != '\n')
            g_string_append_c(words, gap);
        else if (gap == '\n')
            *last = gap;
    }
    bool is_open = !strchr(" \n", words->str[words->len - 1]);
    return g_string_free(is_open ? g_string_append_c(words, '\n') : words, false);
}

static bool search_message(const cJSON *event, void *data)
{
    enum { CLAUSE_LOOKED_AT = 80 };
    struct search *search = data;
    g_autofree char *clauses = words_of(json_get_text(event, "text"));
    g_autofree char *words = g_strdelimit(g_strdup(clauses), "\n", ' ');
    const char *found = strstr(words, search->quote);
    if (found || search->in_last_turn)
        search->is_forbidden |= pattern_occurs(forbids, clauses);
    search->in_last_turn &= json_get_bool(event, "steering");
    if (!found)
        return true;
    size_t end = found - words + 1, start = end - MIN(end, CLAUSE_LOOKED_AT);
    g_autofree char *before = g_strndup(clauses + start, end - start);
    bool is_one_word = !strchr(search->quote + 1, ' ')[1];
    search->is_negated = !g_str_has_suffix(before, "\n") && pattern_occurs(negated, before);
    search->found = !is_one_word || found == words;
    return !search->found;
}

static bool check(const char *quotation, struct history *history, GError **error)
{
    g_autofree char *quote = g_strdelimit(words_of(quotation), "\n", ' ');
    struct search search = {quote, .in_last_turn = true};
    if (quote[1])
        history_scan(history, "user", SCAN_BACKWARD, search_message, &search);
    if (!search.found)
        return error_set(error, "Those are not the user's words. A quotation is a whole phrase "
                                "from one of their messages, word for word.");
    if (search.is_forbidden)
        return error_set(error, "The user said not to change the tests.");
    if (search.is_negated)
        return error_set(error, "That quotation leaves out the \"not\" before it.");
    if (pattern_occurs(says_nothing, quote))
        return error_set(error, "Those words ask for working code, not for different tests.");
    return true;
}

char *citation_check(const char *answer, struct history *history, GError **error)
{
    g_autoptr(pattern) line = pattern_new(cited, PATTERN_IGNORE_CASE | PATTERN_MULTILINE, NULL);
    if (!answer || !pattern_find(line, answer, -1, 0))
        return NULL;
    g_autofree char *quotation = pattern_group(line, 1);
    /* The line may go on to quote something else. */
    g_autofree char *first = g_strndup(quotation, strcspn(quotation, "\""));
    if (check(quotation, history, error))
        return g_steal_pointer(&quotation);
    if (strlen(first) == strlen(quotation) || !check(first, history, NULL))
        return NULL;
    g_clear_error(error);
    return g_steal_pointer(&first);
}
