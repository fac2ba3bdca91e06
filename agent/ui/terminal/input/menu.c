#include "agent/ui/terminal/input/menu.h"

#include "agent/ui/terminal/render/styled.h"
#include "base/text.h"

enum { LONGEST_ROW = 400 };
enum rank { RANK_EXACT, RANK_START, RANK_INSIDE, RANK_SCATTERED, RANK_NONE };

struct item {
    char *value, *detail;
    enum rank rank;
};

struct menu {
    enum menu_matching matching;
    GPtrArray *items, *shown;
    int selected;
};

static void item_free(void *data)
{
    struct item *item = data;
    g_free(item->value);
    g_free(item->detail);
    g_free(item);
}

struct menu *menu_new(enum menu_matching matching)
{
    struct menu *self = g_new(struct menu, 1);
    *self = (struct menu){matching, g_ptr_array_new_with_free_func(item_free), g_ptr_array_new()};
    return self;
}

void menu_free(struct menu *self)
{
    g_ptr_array_unref(self->items);
    g_ptr_array_unref(self->shown);
    g_free(self);
}

void menu_add(struct menu *self, const char *value, const char *detail)
{
    struct item *item = g_new(struct item, 1);
    *item = (struct item){g_strdup(value), g_strdup(detail)};
    g_ptr_array_add(self->items, item);
    g_ptr_array_add(self->shown, item);
}

static bool holds_scattered(const char *text, const char *query)
{
    for (; *text && *query; text++)
        query += g_ascii_tolower(*text) == g_ascii_tolower(*query);
    return !*query;
}

static enum rank rank(const struct item *item, const char *query, enum menu_matching matching)
{
    const char *value = item->value, *slash = strrchr(value, '/');
    size_t length = strlen(query);
    if (matching == MATCH_IN_ORDER)
        return strcasestr(value, query) || strcasestr(item->detail, query) ? RANK_START : RANK_NONE;
    if (!g_ascii_strncasecmp(value, query, length))
        return value[length] ? RANK_START : RANK_EXACT;
    if (matching == MATCH_NAMES)
        return RANK_NONE;
    if (slash && !g_ascii_strncasecmp(slash + 1, query, length))
        return RANK_START;
    if (strcasestr(value, query))
        return RANK_INSIDE;
    return holds_scattered(value, query) ? RANK_SCATTERED : RANK_NONE;
}

static int compare(const void *left, const void *right, void *data)
{
    const struct item *a = *(struct item *const *)left, *b = *(struct item *const *)right;
    const struct menu *self = data;
    if (a->rank != b->rank || self->matching != MATCH_PATHS)
        return (int)a->rank - (int)b->rank;
    return (int)strlen(a->value) - (int)strlen(b->value);
}

void menu_filter(struct menu *self, const char *query)
{
    self->selected = 0;
    g_ptr_array_set_size(self->shown, 0);
    for (guint i = 0; i < self->items->len; i++) {
        struct item *item = self->items->pdata[i];
        if ((item->rank = rank(item, query, self->matching)) != RANK_NONE)
            g_ptr_array_add(self->shown, item);
    }
    g_ptr_array_sort_with_data(self->shown, compare, self); /* stable */
}

bool menu_press(struct menu *self, const char *key)
{
    int count = self->shown->len;
    int step = text_equal(key, "down") - text_equal(key, "up");
    if (count)
        self->selected = (self->selected + step + count) % count;
    return count && step;
}

const char *menu_value(const struct menu *self)
{
    return self->shown->len ? ((struct item *)self->shown->pdata[self->selected])->value : NULL;
}

static int value_width(const struct item *item)
{
    g_autofree char *value = text_one_line(item->value, LONGEST_ROW);
    return styled_width(value, NULL);
}

static void draw_item(GString *out, const struct item *item, bool selected, int column, int width)
{
    g_autofree char *value = text_one_line(item->value, LONGEST_ROW);
    g_autofree char *detail = text_for_terminal(item->detail);
    g_autoptr(GString) row = g_string_new(selected ? CYAN BOLD "› " : "  ");
    g_string_append(row, value);
    if (*detail) {
        styled_pad(row, column - styled_width(value, NULL));
        g_string_append_printf(row, PLAIN "%s  %s", selected ? CYAN : DIM, detail);
    }
    styled_clip(out, row->str, width);
    g_string_append_c(out, '\n');
}

void menu_draw(const struct menu *self, GString *out, int width, int height)
{
    int count = self->shown->len, column = 0;
    int first = CLAMP(self->selected - height / 2, 0, MAX(count - height, 0));
    int end = MIN(first + height, count);
    for (int i = first; i < end; i++)
        column = MAX(column, value_width(self->shown->pdata[i]));
    for (int i = first; i < end; i++)
        draw_item(out, self->shown->pdata[i], i == self->selected, MIN(column, width / 2), width);
    if (count > height)
        g_string_append_printf(out, DIM "  %d of %d\n", self->selected + 1, count);
}
