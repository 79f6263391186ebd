#pragma once

#include <stdio.h>

#include "cli/verbs.h"

void help_overview(FILE *out);
void help_verb(const struct verb *verb);
