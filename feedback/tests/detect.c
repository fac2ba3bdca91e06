#include "feedback/tests/detect.h"

#include "base/file.h"
#include "base/pattern.h"

enum { MANIFEST_LIMIT = 1 << 20 };

#define HAS_TEST_SCRIPT "\"test\"\\s*:\\s*\"(?!echo \\\\\"Error: no test)"

/* In order of preference: the project's own recipe knows most. Where a runner has a flag that
 * names the tests that pass, the command has it. */
static const struct clue {
    const char *file, *content; /* NULL content: the file need only exist */
    const char *also;           /* another file that must exist, or NULL */
    const char *command;
} clues[] = {
    {"Makefile", "(?m)^test\\s*:(?!=)", NULL, "make test"},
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

static bool fits(const struct clue *clue, const char *directory)
{
    g_autofree char *path = g_build_filename(directory, clue->file, NULL);
    g_autofree char *also = g_build_filename(directory, clue->also, NULL);
    g_autoptr(GString) text = file_read(path, MANIFEST_LIMIT, NULL);
    return text && g_file_test(also, G_FILE_TEST_EXISTS) &&
           (!clue->content || pattern_occurs(clue->content, text->str));
}

const char *test_command_detect(const char *directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
        if (fits(&clues[i], directory))
            return clues[i].command;
    return NULL;
}
