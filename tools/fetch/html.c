#include "tools/fetch/html.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "tools/fetch/download.h"
#include "tools/fetch/markdown.h"

#include <malloc.h>
#include <unistd.h>

enum { TIME_LIMIT = 20 /* seconds */, MEMORY_LIMIT = 512 << 20, TEXT_LIMIT = 3 * DOWNLOAD_LIMIT };
enum { DEPTH_LIMIT = 2000 };

char *html_to_text(const char *html, const char *url, GError **error)
{
    const char *argv[] = {PROCESS_SELF, "html-to-text", url, NULL};
    struct process_request request = {
        .argv = argv, .input = html, .timeout = TIME_LIMIT, .output_limit = TEXT_LIMIT};
    g_autoptr(process_result) result = process_run(&request, error);
    if (!result)
        return NULL;
    if (result->interrupted)
        error_set_code(error, ERROR_INTERRUPTED, "Interrupted.");
    else if (result->status || result->timed_out)
        error_set(error, "The page's HTML is too large or too deeply nested to parse. Download it "
                         "with a shell command, and search the file.");
    else
        return g_steal_pointer(&result->out);
    return NULL;
}

static void *allocate(void *used, size_t size)
{
    void *memory = g_malloc(MAX(size, 1));
    if ((*(size_t *)used += malloc_usable_size(memory)) > MEMORY_LIMIT)
        _exit(EXIT_FAILURE);
    return memory;
}

static void release(void *used, void *memory)
{
    *(size_t *)used -= malloc_usable_size(memory);
    g_free(memory);
}

static bool is_deeper_than(const GumboNode *node, int depth)
{
    dom_foreach (child, node)
        if (!depth || is_deeper_than(child, depth - 1))
            return true;
    return false;
}

/* The process ends with its one page, so the tree is never freed. */
int html_to_text_main(const char *url)
{
    GString *html = file_read_fd(STDIN_FILENO, "the page", TEXT_LIMIT, NULL);
    if (!html)
        return EXIT_FAILURE;
    size_t used = 0;
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = allocate;
    options.deallocator = release;
    options.userdata = &used;
    options.max_errors = 0;
    const GumboNode *root = gumbo_parse_with_options(&options, html->str, html->len)->root;
    char *text = is_deeper_than(root, DEPTH_LIMIT) ? NULL : markdown_of_page(root, url);
    _exit(text && file_write_fd(STDOUT_FILENO, text, strlen(text)) ? EXIT_SUCCESS : EXIT_FAILURE);
}
