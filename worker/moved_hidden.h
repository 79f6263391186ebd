/* A file that the host has moved to a hidden path is still in an older pin, under its old name. */
#pragma once

#include "overlay/draft.h"

/* Fails if the pin would show a jail that hides `hidden` such a file. */
int moved_hidden_check(const struct draft *draft, const struct strings *hidden, struct error *err);
