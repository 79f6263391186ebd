/* Picks the entry of `commands` that a command line matches. */
#pragma once

#include "profiles/schema.h"

/* The longest match, and the last among equals; NULL if there is none. */
const Profile *commands_match(const Commands *commands, const struct strings *command);
