// JSON values for reports and the catalogue. Each returns a new reference, or NULL without memory.
#pragma once

#include <jansson.h>

#include "base/memory.h"

// A string from any bytes: those that are not printable UTF-8 become '?'.
json_t *json_of_text(Context *ctx, const char *text);
// An integer if the value is whole, and null if it is not finite.
json_t *json_of_number(double value);
json_t *json_of_list(const char *const *texts);                        // up to a NULL
json_t *json_of_texts(Context *ctx, char *const *texts, size_t count); // each as json_of_text makes it
// Appends the value and a newline, and releases it.
bool json_print(Context *ctx, json_t *value, Bytes *text);
