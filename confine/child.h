/*
 * Runs one function in a short-lived child that is confined first. This is how a process that must
 * keep all of the user's rights, such as the launcher, has a jail's data parsed or walked.
 */
#pragma once

#include <linux/capability.h>
#include <stdio.h>

#include "confine/confine.h"

/*
 * It has a copy of the caller's memory, and no descriptor but `answer`. The environment is wiped,
 * so a pointer that getenv gave earlier leads to "".
 */
typedef int child_job(const void *context, FILE *answer, struct error *err);

/*
 * Gives the job's answer, in the pool, or its error. `answer` may be NULL. The data may have taken
 * the child over, so trust its answer no more than the data. With no `confinement`, the job keeps
 * the descriptors, and must confine itself.
 */
int confine_child(const struct confinement *confinement, child_job *job, const void *context,
		  struct bytes *answer, struct error *err);

/* What that does in its child before the job, for another kind of child. Only `fd` stays open. */
int child_begin(const struct confinement *confinement, int fd, struct error *err);

/* For one that only reads, and only beneath `readable`. */
struct confinement confinement_to_read(struct strings readable, enum call_filter calls);
/* confine_child and confine_self with that. */
int confine_reading_child(struct strings readable, child_job *job, const void *context,
			  struct bytes *answer, struct error *err);
int confine_to_reading(struct strings readable, enum call_filter calls, struct error *err);

/* An answer that is a list of strings has a NUL after each. */
void answer_add(FILE *answer, const char *text);
struct strings answer_strings(const struct bytes *answer);
