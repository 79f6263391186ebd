/* Explains the status 127. That takes a script's #! line, so a confined child does it. */
#pragma once

#include "launcher/launch.h"

/* Gives one sentence for the user, or none. */
int not_found_explain(const struct launch *launch, struct bytes *answer, struct error *err);
