// Helpers over jansson.
#include "run/json.h"

#include <math.h>

#include "base/text.h"

json_t *json_of_text(Context *ctx, const char *text) {
    json_t *value = json_string(text);
    char *copy = value ? NULL : text_copy(ctx, text);
    if (copy) {
        text_make_printable(copy);
        value = json_string(copy);
    }
    free(copy);
    return value;
}

json_t *json_of_number(double value) {
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}

json_t *json_of_list(const char *const *texts) {
    json_t *list = json_array();
    for (; texts && *texts; texts++)
        json_array_append_new(list, json_string(*texts));
    return list;
}

json_t *json_of_texts(Context *ctx, char *const *texts, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_of_text(ctx, texts[i]));
    return list;
}

bool json_print(Context *ctx, json_t *value, Bytes *text) {
    char *dump = value ? json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    bool ok = dump ? bytes_print(ctx, text, "%s\n", dump) : run_failed(ctx, "out of memory writing JSON; free some");
    free(dump);
    json_decref(value);
    return ok;
}
