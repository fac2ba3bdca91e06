#include "agent/model/printer.h"

void printer_clear(struct printer *self)
{
    if (self->text)
        g_string_free(self->text, true);
    *self = (struct printer){0};
}

/* The place of the model's last message but one, or 0. The marks for the cache all lie past it. */
static size_t settled_end(const struct view *view)
{
    int replies = 0;
    for (size_t i = view->messages->len; i-- > 0;)
        if (view_at(view, i)->role == ROLE_ASSISTANT && ++replies == 2)
            return i;
    return 0;
}

static void keep_up_to(struct printer *self, const struct request *request, size_t end)
{
    g_autoptr(cJSON) messages = self->wire->encode_messages(request, self->count, end);
    json_foreach (message, messages) {
        g_autofree char *printed = json_print(message);
        g_string_append(self->text, self->text->len ? "," : "");
        g_string_append(self->text, printed);
    }
    self->count = end;
}

char *printer_print(struct printer *self, const struct wire *wire, const struct request *request)
{
    const struct view *view = request->view;
    if (self->wire != wire || self->traits != request->traits ||
        self->view_serial != view->serial) {
        printer_clear(self);
        *self = (struct printer){g_string_new(NULL), 0, wire, request->traits, view->serial};
    }
    if (settled_end(view) > self->count)
        keep_up_to(self, request, settled_end(view));
    cJSON *messages = wire->encode_messages(request, self->count, view->messages->len);
    if (self->count)
        json_insert(messages, 0, cJSON_CreateRaw(self->text->str));
    g_autoptr(cJSON) body = wire->encode(request, messages);
    return json_print(body);
}
