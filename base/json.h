/* JSON output, for the helpers that link jansson. */
#pragma once

#include <jansson.h>

/* A string whatever the bytes are, with U+FFFD for those that are not UTF-8; null for NULL. */
json_t *json_text(const char *text);

/* Prints and frees `value`, in ASCII alone so that it is safe on a terminal too. */
void json_print(json_t *value);
