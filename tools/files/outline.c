#include "base/error.h"
#include "base/file.h"
#include "base/read_gate.h"
#include "base/syntax/definitions.h"
#include "base/text.h"
#include "tools/files/files.h"
#include "tools/files/search.h"
#include "tools/workspace.h"

enum {
    DEFAULT_TOKENS = 2000,
    LEAST_BYTES = 400,
    BYTES_PER_TOKEN = 4,
    WIDTH = 200,
    NARROWEST = 24,
    PARSE_LIMIT = 8 << 20
};

static const struct param params[] = {
    {"path", PARAM_PATH, PARAM_OPTIONAL},
    {"max_tokens", PARAM_INTEGER, PARAM_OPTIONAL},
    {0},
};

/* Returns how many it left out. A width of 0 gives only the names. */
static guint append_definitions(GString *out, const GArray *definitions, size_t width,
                                size_t budget)
{
    for (guint i = 0; i < definitions->len; i++) {
        const struct definition *item = &g_array_index(definitions, struct definition, i);
        g_autofree char *text = text_one_line(width || !*item->name ? item->text : item->name,
                                              width ? width : WIDTH / 3);
        g_autofree char *end =
            item->last_line > item->line ? g_strdup_printf("-%u", item->last_line) : g_strdup("");
        g_autofree char *line =
            g_strdup_printf("%*s%u%s %s\n", 2 * (int)item->depth, "", item->line, end, text);
        if (out->len + strlen(line) > budget)
            return definitions->len - i;
        g_string_append(out, line);
    }
    return 0;
}

static bool outline_file(const char *path, size_t budget, GString *out, GError **error)
{
    g_autoptr(GString) source = file_read(path, SYNTAX_SIZE_LIMIT, error);
    if (!source)
        return false;
    g_autoptr(GArray) definitions = definitions_find(syntax_for_path(path), source);
    if (!definitions)
        return error_set(error, "Only C, Python, JavaScript, TypeScript, Go, Rust and shell files "
                                "have an outline. Use read or grep.");
    guint left_out = append_definitions(out, definitions, WIDTH, budget);
    if (left_out)
        left_out = append_definitions(g_string_truncate(out, 0), definitions, 0, budget);
    if (left_out)
        g_string_append_printf(out, "[%u more; raise max_tokens.]", left_out);
    else if (!definitions->len)
        g_string_append(out, "It defines nothing.");
    return true;
}

static bool collect(G_GNUC_UNUSED const char *path, const struct walk_entry *entry, void *paths)
{
    g_ptr_array_add(paths, g_strconcat(entry->path, entry->kind == WALK_LINK ? "@" : "", NULL));
    return true;
}

/* The length of the folder that is `depth` deep in `path`, with its slash, or else 0. */
static size_t folder_length(const char *path, int depth)
{
    const char *at = path;
    for (int i = 0; at && i <= depth; i++)
        if ((at = strchr(at, '/')))
            at++;
    return at ? at - path : 0;
}

/* The paths, with each folder at `depth` as one row. *size is the bytes that they take. */
static GPtrArray *fold(const GPtrArray *paths, int depth, size_t *size)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    *size = 0;
    for (guint i = 0, count; i < paths->len; i += count) {
        const char *path = paths->pdata[i];
        size_t length = folder_length(path, depth);
        for (count = 1; length && i + count < paths->len &&
                        strncmp(path, paths->pdata[i + count], length) == 0;)
            count++;
        char *row = count > 1 ? g_strdup_printf("%.*s (%u files)", (int)length, path, count)
                              : g_strdup(path);
        *size += strlen(row) + 1;
        g_ptr_array_add(rows, row);
    }
    return rows;
}

/* The rows that are as deep as `budget` allows. */
static GPtrArray *fold_to_fit(const GPtrArray *paths, size_t budget, size_t *size)
{
    GPtrArray *rows = fold(paths, 0, size);
    for (int depth = 1; rows->len < paths->len; depth++) {
        size_t deeper_size;
        g_autoptr(GPtrArray) deeper = fold(paths, depth, &deeper_size);
        if (deeper_size > budget)
            break;
        g_ptr_array_unref(rows);
        rows = g_steal_pointer(&deeper);
        *size = deeper_size;
    }
    return rows;
}

/* Adds the names that a file defines, types first, in `budget` bytes. Returns the bytes parsed. */
static size_t append_names(GString *out, const char *path, size_t budget)
{
    static const enum definition_kind order[] = {
        DEFINITION_TYPE, DEFINITION_SCOPE, DEFINITION_ROUTE, DEFINITION_FUNCTION, DEFINITION_TABLE};
    g_autoptr(GString) source = file_read(path, SYNTAX_SIZE_LIMIT / 4, NULL);
    g_autoptr(GArray) definitions = source ? definitions_find(syntax_for_path(path), source) : NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    size_t start = out->len;
    for (size_t i = 0; definitions && i < G_N_ELEMENTS(order) * definitions->len; i++) {
        const struct definition *item =
            &g_array_index(definitions, struct definition, i % definitions->len);
        if (item->kind != order[i / definitions->len] || item->depth || strchr("_", *item->name) ||
            g_str_has_prefix(item->text, "static ") || !g_hash_table_add(listed, item->name))
            continue;
        bool fits = out->len - start + strlen(item->name) + strlen(", , …") <= budget;
        g_string_append_printf(out, "%s%s", out->len == start ? ": " : ", ",
                               fits ? item->name : "…");
        if (!fits)
            break;
    }
    return source ? source->len : 0;
}

static bool outline_folder(const struct tool_call *call, const char *folder, size_t budget,
                           GString *out, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!search_files(call, folder, NULL, collect, paths, error))
        return false;
    size_t unwritten, sources = 0, parsed = 0;
    g_autoptr(GPtrArray) rows = fold_to_fit(paths, budget * 2 / 3, &unwritten);
    for (guint i = 0; i < rows->len; i++)
        sources += syntax_for_path(rows->pdata[i]) != NULL;
    for (guint i = 0; i < rows->len && !search_interrupted(); i++) {
        const char *row = rows->pdata[i];
        if (out->len + strlen(row) >= budget) {
            g_string_append_printf(out, "[%u more; raise max_tokens or use glob.]", rows->len - i);
            break;
        }
        size_t spare = budget - MIN(budget, out->len + unwritten);
        size_t share = syntax_for_path(row) ? spare / sources-- : 0;
        unwritten -= strlen(row) + 1;
        g_autofree char *path = g_build_filename(folder, row, NULL),
                        *name = g_utf8_make_valid(row, -1);
        g_string_append(out, name);
        if (share >= NARROWEST && parsed < PARSE_LIMIT && read_gate_allows(path))
            parsed += append_names(out, path, share);
        g_string_append_c(out, '\n');
    }
    if (!rows->len)
        g_string_append(out, "[Empty]");
    return true;
}

static bool run(struct tool_call *call, GString *out, GError **error)
{
    const struct file_tools *tools = call->data;
    g_autofree char *path = workspace_resolve(call->workspace, tool_string(call, "path"));
    gint64 tokens = tool_integer(call, "max_tokens", DEFAULT_TOKENS);
    size_t budget = CLAMP(tokens * BYTES_PER_TOKEN, LEAST_BYTES, (gint64)tools->output_limit);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return outline_file(path, budget, out, error);
    return outline_folder(call, path, budget, out, error);
}

const struct tool tool_outline = {
    .name = "outline",
    .help = "List a source file's definitions with their lines, or map a folder's files and what "
            "they define. Cheaper than reading.",
    .params = params,
    .effects = EFFECT_READS,
    .run = run,
};
