/* Plans that the user gives as a file. */
#include "feedback/goal/plan.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json_keys.h"
#include "base/pattern.h"
#include "base/read_gate.h"
#include "base/secret.h"

enum { FILE_LIMIT = 16 << 20 };

/* Ids may be numbers. */
static char *id_from(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return json_print(value);
    return cJSON_IsString(value) ? g_strstrip(g_strdup(value->valuestring)) : g_strdup("");
}

/* Prerequisites under another name would be dropped in silence. */
static bool refuse_synonyms(const cJSON *node, GError **error)
{
    json_foreach (member, cJSON_IsObject(node) ? node : NULL)
        if (pattern_occurs("(?i)^(dep(s$|end)|prereq|requires$|after$)", member->string))
            return error_set(error, "\"%s\" is unknown; prerequisites go in \"needs\"",
                             member->string);
    return true;
}

/* The user named the plan, wherever it lies, but not what a link beside it leads to. */
static char *read_requirement(const char *path, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    bool is_link =
        g_file_test(whole, G_FILE_TEST_IS_SYMLINK) || g_file_test(folder, G_FILE_TEST_IS_SYMLINK);
    return (is_link ? read_gate_read_text : file_read_text)(whole, FILE_LIMIT, error);
}

static bool read_text(cJSON *unit, const cJSON *node, const char *folder, GError **error)
{
    const char *id = json_get_text(unit, "id");
    g_autofree char *path = g_strdup_printf("%s/requirements/%s.yaml", folder, id);
    g_autofree char *requirement = NULL;
    if (!strchr(id, '/') && g_file_test(path, G_FILE_TEST_EXISTS) &&
        !(requirement = read_requirement(path, error)))
        return false;
    const char *label = json_get_text(node, json_get(node, "text") ? "text" : "label");
    g_autofree char *text = g_strstrip(g_strconcat(label, "\n", requirement, NULL));
    json_set(unit, "text", *text ? json_string_take(secret_clip(text, PLAN_TEXT_LIMIT)) : NULL);
    return true;
}

static bool read_node(cJSON *unit, const cJSON *node, const char *folder, GError **error)
{
    static const char *const known[] = {"id", "label", "layer", "text", "needs", "check", NULL};
    const cJSON *needs = json_get(node, "needs"), *check = json_get(node, "check");
    const char *id =
        json_set(unit, "id", json_string_take(id_from(json_get(node, "id"))))->valuestring;
    if ((needs && !cJSON_IsArray(needs)) || (check && !cJSON_IsString(check)))
        return error_set(error, "in \"%s\", \"needs\" must be a list and \"check\" a string", id);
    json_set(unit, "given", json_bool(true));
    json_set(unit, "check", json_copy(check));
    cJSON *ids = json_set(unit, "needs", json_array(NULL));
    json_foreach (need, needs)
        json_append(ids, json_string_take(id_from(need)));
    return json_keys_check(node, known, error) && refuse_synonyms(node, error) &&
           read_text(unit, node, folder, error);
}

static bool read_edges(const cJSON *edges, const cJSON *units, GError **error)
{
    if (edges && !cJSON_IsArray(edges))
        return error_set(error, "\"edges\" must be a list of {\"from\", \"to\"}");
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    json_foreach (unit, units)
        g_hash_table_insert(by_id, (char *)json_get_text(unit, "id"), unit);
    json_foreach (edge, edges) {
        g_autofree char *from = id_from(json_get(edge, "from"));
        g_autofree char *to = id_from(json_get(edge, "to"));
        if (!*from || !*to)
            return error_set(error, "each edge needs \"from\" (the prerequisite) and \"to\"");
        cJSON *unit = g_hash_table_lookup(by_id, to);
        if (!unit)
            return error_set(error, "an edge leads to \"%s\", but no unit has that id", to);
        json_append(json_get(unit, "needs"), json_string(from));
    }
    return true;
}

static struct plan *read_graph(const cJSON *graph, const char *folder, GError **error)
{
    static const char *const known[] = {"nodes", "edges", NULL};
    const cJSON *nodes = json_get(graph, "nodes");
    if (!json_keys_check(graph, known, error))
        return NULL;
    if (!cJSON_IsArray(nodes) || !json_first(nodes) ||
        cJSON_GetArraySize(nodes) > PLAN_UNIT_LIMIT) {
        error_set(error,
                  "a plan needs \"nodes\", a list of 1 to %d units such as {\"id\": \"parser\"}",
                  PLAN_UNIT_LIMIT);
        return NULL;
    }
    g_autoptr(cJSON) units = json_array(NULL);
    json_foreach (node, nodes)
        if (!read_node(json_append(units, json_object(NULL)), node, folder, error))
            return NULL;
    if (!read_edges(json_get(graph, "edges"), units, error))
        return NULL;
    return plan_new_take(g_steal_pointer(&units), error);
}

struct plan *plan_load(const char *path, GError **error)
{
    g_autoptr(cJSON) graph = json_load(path, FILE_LIMIT, error);
    if (!graph)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    struct plan *self = read_graph(graph, folder, error);
    g_prefix_error(error, "%s: ", path);
    return self;
}
