/* What each path in the project's .git is for, and so what an apply does with a change to it. */
#pragma once

#include "overlay/survey.h"

enum role {
	ROLE_OBEYED,     /* git runs or obeys it: a sensitive change, for a person to read */
	ROLE_COMPARED,   /* refs, the index and the stash: carried over by their meaning */
	ROLE_OBJECT,     /* carried over if one of those needs it */
	ROLE_LARGE_FILE, /* of git LFS: checked against its name, and only added */
	ROLE_MERGE,      /* an uncommitted merge: copied, so that its commit has both parents */
	ROLE_UNFINISHED, /* it can hold commands to run, so all of git's data stays held */
	ROLE_SCRAP,      /* caches, logs and locks: dropped */
	ROLE_LEFT_OUT,   /* stays held, and is named */
};

/* For a change at or beneath .git. */
enum role role_of(const struct change *change);
