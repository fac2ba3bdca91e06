#include "bench/report/gather.h"

#include "base/error.h"
#include "bench/runner/record.h"
#include "bench/runner/settings.h"

enum { DEPTH_LIMIT = 5 };

cJSON *arm_named(const cJSON *arms, const char *name)
{
    json_foreach (arm, arms)
        if (json_is(arm, "name", name))
            return arm;
    return NULL;
}

cJSON *arm_run(const cJSON *arm, double seed)
{
    json_foreach (run, json_get(arm, "runs"))
        if (json_get_number(run, "seed", -1) == seed)
            return run;
    return NULL;
}

static cJSON *ensure_arm(cJSON *arms, const char *name)
{
    cJSON *arm = arm_named(arms, name);
    return arm ? arm
               : json_append(arms, json_object("name", json_string(name), "runs", json_array(NULL),
                                               "planned", json_object(NULL), NULL));
}

/* Each header lists the whole study, so one shard is enough to tell which runs are missing. */
static void note_expected_runs(cJSON *arms, const cJSON *study, GHashTable *seen)
{
    if (!study || !g_hash_table_add(seen, json_print(study)))
        return;
    json_foreach (name, json_get(study, "arms")) {
        if (!cJSON_IsString(name))
            continue;
        cJSON *planned = json_get(ensure_arm(arms, name->valuestring), "planned");
        json_foreach (seed, json_get(study, "seeds")) {
            g_autofree char *key = json_print(seed);
            json_set(planned, key, json_copy(seed));
        }
    }
}

static void insert_by_seed(cJSON *runs, cJSON *run)
{
    int index = 0;
    json_foreach (other, runs)
        index += json_get_number(other, "seed", 0) < json_get_number(run, "seed", 0);
    json_insert(runs, index, run);
}

static bool add_run_take(cJSON *arm, cJSON *scored, const char *path, GError **error)
{
    g_autoptr(cJSON) run = scored;
    cJSON *twin = arm_run(arm, json_get_number(run, "seed", 0));
    gint64 longer_by = json_get_int(run, "last_turn", 0) - json_get_int(twin, "last_turn", 0);
    if (longer_by < 0)
        return true;
    if (longer_by > 0 || !json_get_bool(twin, "finished")) {
        cJSON_Delete(cJSON_DetachItemViaPointer(json_get(arm, "runs"), twin));
        json_set(run, "path", json_string(path));
        insert_by_seed(json_get(arm, "runs"), g_steal_pointer(&run));
    } else if (json_get_bool(run, "finished") &&
               !cJSON_Compare(json_get(run, "scores"), json_get(twin, "scores"), true)) {
        return error_set(error, "%s and %s are two runs of one arm on one seed: leave one out",
                         json_get_text(twin, "path"), path);
    }
    return true;
}

static bool add_record(cJSON *arms, const cJSON *record, const char *path, GError **error)
{
    cJSON *arm = ensure_arm(arms, json_get_text(record, "0.arm"));
    const cJSON *settings = json_get(record, "0.settings");
    if (!json_get(arm, "settings"))
        json_set(arm, "settings", json_copy(settings));
    g_autofree char *difference = settings_difference(json_get(arm, "settings"), settings);
    if (difference)
        return error_set(error,
                         "%s and %s are both of the arm %s, but their settings differ (%s): "
                         "report them apart, or run them as arms with different names",
                         json_get_text(arm, "runs.0.path"), path, json_get_text(arm, "name"),
                         difference);
    if (json_get_int(settings, "turns", 0) > json_get_int(arm, "settings.turns", 0))
        json_set(json_get(arm, "settings"), "turns", json_copy(json_get(settings, "turns")));
    if (json_get(record, "0.prices"))
        json_set(arm, "prices", json_copy(json_get(record, "0.prices")));
    return add_run_take(arm, score_run(record), path, error);
}

static void name_missing(cJSON *arm)
{
    cJSON *missing = json_set(arm, "missing", json_array(NULL));
    json_foreach (seed, json_get(arm, "planned"))
        if (!arm_run(arm, seed->valuedouble))
            json_append(missing, json_number(seed->valuedouble));
    json_set(arm, "planned", NULL);
    json_foreach (run, json_get(arm, "runs"))
        json_set(run, "path", NULL);
}

/* After a study was lengthened, a run that has not been is unfinished. */
static void mark_short_runs(cJSON *arm)
{
    json_foreach (run, json_get(arm, "runs"))
        if (json_get_int(run, "last_turn", 0) < json_get_int(arm, "settings.turns", 0))
            json_set(run, "finished", json_bool(false));
}

static void drop_rolled_back(cJSON *record)
{
    for (cJSON *line = json_first(record), *next = NULL; line; line = next) {
        next = line->next;
        if (json_get_bool(line, "rolled_back"))
            cJSON_Delete(cJSON_DetachItemViaPointer(record, line));
    }
}

/* Makes `record` what it would be had the run been given --turns `last_turn`. */
static void cut_short(cJSON *record, int last_turn)
{
    if (json_get_int(record, "0.settings.turns", 0) <= last_turn)
        return;
    json_set(json_get(record, "0.settings"), "turns", json_number(last_turn));
    struct progress progress = {0};
    json_foreach (line, record) {
        progress_advance(&progress, line);
        if (progress.turn > last_turn) {
            while (line->next)
                cJSON_Delete(cJSON_DetachItemViaPointer(record, line->next));
            json_append(record, json_object("type", json_string("end"), NULL));
            return;
        }
    }
}

static bool add_folder(cJSON *arms, const char *folder, const struct scoring *scoring,
                       GError **error)
{
    g_autoptr(GHashTable) studies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) paths = record_find_all(folder, DEPTH_LIMIT);
    if (paths->len == 0)
        return error_set(error, "%s holds no results: give the --out folder of `stamina-bench run`",
                         folder);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(cJSON) record = record_read(paths->pdata[i], error);
        if (!record)
            return false;
        drop_rolled_back(record);
        cut_short(record, scoring->last_turn);
        note_expected_runs(arms, json_get(record, "0.study"), studies);
        if (json_first(record) && !add_record(arms, record, paths->pdata[i], error))
            return false;
    }
    return true;
}

cJSON *gather_arms(char *const *folders, const struct scoring *scoring, GError **error)
{
    g_autoptr(cJSON) arms = json_array(NULL);
    for (; *folders; folders++)
        if (!add_folder(arms, *folders, scoring, error))
            return NULL;
    json_foreach (arm, arms) {
        name_missing(arm);
        mark_short_runs(arm);
    }
    return g_steal_pointer(&arms);
}
