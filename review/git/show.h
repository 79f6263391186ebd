/* What a draft did to the repository, for people and for programs. */
#pragma once

#include <jansson.h>

#include "review/git/repository.h"

/* Whether repository_print has anything to say. */
bool repository_is_shown(const struct repository *repository);

void repository_print_sensitive(const struct repository *repository);
/* Starts each line with `prefix`. */
void repository_print(const struct repository *repository, const char *prefix);
/* On stderr. */
void repository_report_conflicts(const struct repository *repository);

json_t *repository_refs_to_json(const struct repository *repository);
/* What would keep an apply from carrying all of it over; NULL if nothing would. */
json_t *repository_obstacles_to_json(const struct repository *repository);
