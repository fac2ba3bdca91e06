#include "feedback/tests/detect.h"

#include "base/file.h"
#include "base/pattern.h"

enum { MANIFEST_LIMIT = 1 << 20 };

#define HAS_TEST_TARGET "(?m)^test\\s*:(?!=)"
#define HAS_TEST_SCRIPT "\"test\"\\s*:\\s*\"(?!echo \\\\\"Error: no test)"

/* In order of preference: the project's own recipe knows most. Where a runner has a flag that
 * names the tests that pass, the command has it. */
static const struct clue {
    const char *file;    /* its last part may hold a "*" */
    const char *content; /* NULL: the file need only exist */
    const char *also;    /* another file that must exist, or NULL */
    const char *command;
} clues[] = {
    {"Makefile", HAS_TEST_TARGET, NULL, "make test"},
    {"*.mk", HAS_TEST_TARGET, "Makefile", "make test"},
    {"mk/*.mk", HAS_TEST_TARGET, "Makefile", "make test"},
    {"package.json", HAS_TEST_SCRIPT, "pnpm-lock.yaml", "pnpm test"},
    {"package.json", HAS_TEST_SCRIPT, "yarn.lock", "yarn test"},
    {"package.json", HAS_TEST_SCRIPT, NULL, "npm test"},
    {"Cargo.toml", NULL, NULL, "cargo test --no-fail-fast"},
    {"go.mod", NULL, NULL, "go test -v ./..."},
    {"pyproject.toml", "pytest", "uv.lock", "uv run pytest"},
    {"pyproject.toml", "pytest", ".venv/bin/python", ".venv/bin/python -m pytest"},
    {"pyproject.toml", "pytest", NULL, "python3 -m pytest"},
    {"pytest.ini", NULL, NULL, "python3 -m pytest"},
    {"conftest.py", NULL, NULL, "python3 -m pytest"},
    {"tests/conftest.py", NULL, NULL, "python3 -m pytest"},
    {"setup.cfg", "pytest", NULL, "python3 -m pytest"},
    {"tox.ini", "pytest", NULL, "python3 -m pytest"},
    {"requirements.txt", "pytest", NULL, "python3 -m pytest"},
    {"tests/__init__.py", NULL, NULL, "python3 -m unittest -v"},
    {"gradlew", NULL, NULL, "./gradlew test"},
    {"pom.xml", NULL, NULL, "mvn -q test"},
    {"Makefile", "(?m)^check\\s*:(?!=)", NULL, "make check"},
};

static bool holds(const char *folder, const char *name, const char *content)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GString) text = file_read(path, MANIFEST_LIMIT, NULL);
    return text && (!content || pattern_occurs(content, text->str));
}

static bool fits(const struct clue *clue, const char *directory)
{
    g_autofree char *also = g_build_filename(directory, clue->also, NULL);
    g_autofree char *path = g_build_filename(directory, clue->file, NULL);
    g_autofree char *folder = g_path_get_dirname(path), *wanted = g_path_get_basename(path);
    g_autoptr(GDir) entries =
        g_file_test(also, G_FILE_TEST_EXISTS) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_pattern_match_simple(wanted, name) && holds(folder, name, clue->content))
            return true;
    return false;
}

const char *test_command_detect(const char *directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
        if (fits(&clues[i], directory))
            return clues[i].command;
    return NULL;
}
