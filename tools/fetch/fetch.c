#include "tools/fetch/fetch.h"

#include "base/error.h"
#include "base/image_header.h"
#include "base/pattern.h"
#include "base/secret.h"
#include "base/text.h"
#include "tools/fetch/charset.h"
#include "tools/fetch/download.h"
#include "tools/fetch/html.h"
#include "tools/fetch/pages.h"

enum { MOST_REDIRECTS = 10, RECENT_TEXTS = 4, ERROR_PAGE_SHOWN = 1000 /* bytes */ };

static const struct param params[] = {
    {"url", PARAM_URL, PARAM_REQUIRED},
    {"page", PARAM_INTEGER, PARAM_OPTIONAL},
    {0},
};

struct document {
    char *key;
    struct pages *pages;
};

static void document_free(void *data)
{
    struct document *document = data;
    g_free(document->key);
    pages_free(document->pages);
    g_free(document);
}

void fetcher_clear(struct fetcher *self)
{
    g_queue_clear_full(&self->recent, document_free);
}

/* The model may leave out the fragment when it asks for another page. */
static char *key_for(const struct tool_call *call)
{
    const char *url = tool_string(call, "url");
    return g_strndup(url, strcspn(url, "#"));
}

/* A call with no page always fetches afresh, since the model may have just changed that site. */
static const struct pages *find_recent(struct fetcher *self, const struct tool_call *call)
{
    if (!tool_integer(call, "page", 0))
        return NULL;
    g_autofree char *key = key_for(call);
    for (GList *link = self->recent.head; link; link = link->next) {
        const struct document *document = link->data;
        if (text_equal(document->key, key))
            return pages_count(document->pages) > 1 ? document->pages : NULL;
    }
    return NULL;
}

bool fetcher_has_page(struct fetcher *self, const struct tool_call *call)
{
    return find_recent(self, call);
}

/* It is redacted whole, because a secret that is cut between pages would not be recognised. */
static const struct pages *remember(const struct tool_call *call, const char *text, bool is_html)
{
    struct fetcher *self = call->data;
    char *redacted = secret_redacted(text),
         *anchor = is_html ? strchr(redacted, HTML_ANCHOR) : NULL;
    if (anchor)
        memmove(anchor, anchor + 1, strlen(anchor));
    struct document *document = g_new(struct document, 1);
    *document = (struct document){
        key_for(call), pages_new_take(redacted, anchor ? anchor - redacted : 0, self->page_size)};
    g_queue_push_head(&self->recent, document);
    if (self->recent.length > RECENT_TEXTS)
        document_free(g_queue_pop_tail(&self->recent));
    return document->pages;
}

static bool move_to(struct address *next, const char *location, struct tool_call *call,
                    GError **error)
{
    const struct fetcher *self = call->data;
    g_auto(address) old = *next;
    g_autoptr(GError) fault = NULL;
    if (!address_parse(next, location, old.url, &fault))
        return error_set(error, "%s redirects to %.200s, but %s.", old.url, location,
                         fault->message);
    if (!text_equal(next->site, old.site) && !self->may_follow(call, next->url, self->data, &fault))
        return error_set(error, "%s redirects to %s\n%s", old.url, next->url, fault->message);
    if (!next->fragment)
        next->fragment = g_steal_pointer(&old.fragment);
    return true;
}

/* The response at the end of the redirects, where it leaves `address`. */
static struct http_response *follow(struct address *address, struct tool_call *call, GError **error)
{
    const struct fetcher *self = call->data;
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        g_autoptr(http_response) response =
            download(address, socket_address_is_link_local, self->timeout, error);
        const char *location = http_header(response, "location");
        if (!response || response->status / 100 != 3 || !location)
            return g_steal_pointer(&response);
        if (!move_to(address, location, call, error))
            return NULL;
    }
    error_set(error, "It still redirects after %d times, at %s.", MOST_REDIRECTS, address->url);
    return NULL;
}

static const char *type_of(const struct http_response *response)
{
    const char *type = http_header(response, "content-type");
    return type ? type : "";
}

static bool is_html(const struct http_response *response)
{
    return *type_of(response) ? pattern_occurs("^\\s*(text/|application/x)html", type_of(response))
                              : pattern_occurs("^\\W*<(!doctype html|html)", response->body->str);
}

static char *readable_text(const struct http_response *response, const struct address *address,
                           GError **error)
{
    g_autofree char *text = charset_decode(response->body, type_of(response));
    if (!text || g_str_has_prefix(text, "%PDF-")) {
        error_set(error,
                  "That is %zu bytes of %.80s, which is neither text nor an image. Download it "
                  "with a shell command.",
                  response->body->len, *type_of(response) ? type_of(response) : "data");
        return NULL;
    }
    g_autofree char *url = g_strjoin("#", address->url, address->fragment, NULL);
    return is_html(response) ? html_to_text(text, url, error) : g_steal_pointer(&text);
}

static bool explain_status(const struct http_response *response, const struct address *address,
                           GError **error)
{
    g_autofree char *text = readable_text(response, address, NULL);
    g_autofree char *line = secret_one_line(text ? text : "", ERROR_PAGE_SHOWN);
    return error_set(error, "HTTP %ld from %s\n%s", response->status, address->url, line);
}

static bool show_page(const struct pages *pages, const struct tool_call *call, GString *out,
                      GError **error)
{
    gint64 asked = tool_integer(call, "page", 0), number = asked ? asked : pages_anchored(pages);
    if (!pages_count(pages)) {
        g_string_append(out, "[Empty]");
        return true;
    }
    if (number < 1 || number > pages_count(pages))
        return error_set(error, "The pages go from 1 to %u.", pages_count(pages));
    pages_append(pages, number, out);
    if (!asked)
        pages_append_contents(pages, number, out);
    return true;
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    const struct pages *pages = find_recent(call->data, call);
    if (pages)
        return show_page(pages, call, out, error);
    g_auto(address) address = {0};
    if (!address_parse(&address, tool_string(call, "url"), NULL, error))
        return false;
    g_autofree char *asked = g_strdup(address.url);
    g_autoptr(http_response) response = follow(&address, call, error);
    if (!response || response->status / 100 != 2)
        return response && explain_status(response, &address, error);
    if (!text_equal(asked, address.url))
        g_string_append_printf(out, "[Redirected to %s]\n", address.url);

    struct image_header header;
    if (image_header_read(&header, response->body->str, response->body->len))
        return tool_add_image(call, out, address.url, response->body->str, response->body->len,
                              error);
    g_autofree char *text = readable_text(response, &address, error);
    return text && show_page(remember(call, text, is_html(response)), call, out, error);
}

const struct tool tool_fetch = {
    .name = "fetch",
    .help = "Get a web page as text, in pages if it is long.",
    .params = params,
    .run = run,
};
