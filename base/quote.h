/* Keeps text from a user or a jail as text, wherever it is sent. The caller frees each result. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Writes printable UTF-8 and the ASCII characters in `keep` as they are, and the rest as \xNN. */
void write_for_terminal(FILE *out, const char *bytes, size_t size, const char *keep);
char *quote_for_terminal(const char *text);

/* One word that a POSIX shell reads back as `text`. */
char *quote_for_shell(const char *text);

/* `text` with U+FFFD in place of each byte that is not UTF-8. */
char *quote_as_utf8(const char *text);
