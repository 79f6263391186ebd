#include "review/content/libgit2.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/error.h"
#include "base/status.h"

#ifdef LOADS_LIBGIT2_LATE
void *libgit2_function(const char *name)
{
	static void *_Atomic library;

	if (!library)
		library = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_NOW);

	void *function = library ? dlsym(library, name) : NULL;

	if (function)
		return function;
	report("load libgit2: %s", dlerror());
	_exit(STATUS_ERROR);
}
#endif

void libgit2_start(void)
{
	static bool started;

	if (started)
		return;
	started = true;
	git_libgit2_init();

	/* None of the user's git settings has a say in what remand shows. */
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_SYSTEM, "");
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, "");
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
}
