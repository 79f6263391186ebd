#include "profiles/plan/package_sources.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/path.h"
#include "base/read.h"
#include "profiles/plan/plan.h"

#define LARGEST_FILE (64 << 10)
#define MOST_FILES 32
#define MORE_SOURCES "etc/apt/sources.list.d"
/* Cloud images name a file that lists their mirrors. */
#define LIST_SCHEME "mirror+file:/"

/* Each distribution's download hosts, also a country's. Its other hosts take uploads. */
static const char *const official_mirrors[] = {
	"@(deb|ftp|ftp.[a-z][a-z]|security).debian.org",
	"@(archive|[a-z][a-z].archive|ports|security).ubuntu.com",
	"dl-cdn.alpinelinux.org",
};

static bool is_official(const char *mirror)
{
	ARRAY_FOR_EACH (pattern, official_mirrors)
		if (fnmatch(*pattern, mirror, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static bool is_localhost(const char *host)
{
	struct host_name name;

	return streq(host, "127.0.0.1") || streq(host, "[::1]") ||
	       (host_name_read(host, strlen(host), &name) &&
		host_name_is_within(name.text, "localhost"));
}

/* A host port is one number, so here the scheme's own is filled in. */
static const char *spell_localhost(const char *server, const char *usual_port)
{
	const char *colon = ends_with(server, "]") ? NULL : strrchr(server, ':');

	return is_localhost(colon ? pool_keep(strndup(server, colon - server)) : server)
		       ? pool_printf(LOCAL_MIRROR "%s", colon ? colon + 1 : usual_port)
		       : server;
}

static void take_word(const char *word, struct strings *files, struct strings *mirrors)
{
	if (starts_with(word, LIST_SCHEME)) {
		const char *path = word + strlen(LIST_SCHEME);

		POOL_ADD(files, path + strspn(path, "/"));
	} else if (starts_with(word, "http://") || starts_with(word, "https://")) {
		const char *start = strchr(word, '/') + 2;
		const char *host = pool_keep(strndup(start, strcspn(start, "/")));
		const char *login_end = strrchr(host, '@');

		POOL_ADD(mirrors, spell_localhost(login_end ? login_end + 1 : host,
						  starts_with(word, "https") ? "443" : "80"));
	}
}

static void read_sources(int root_fd, const char *path, struct strings *files,
			 struct strings *mirrors)
{
	AUTO_FD int fd = open_regular(root_fd, path);
	AUTO(bytes_free) struct bytes content = { 0 };

	if (fd < 0 || read_all(fd, LARGEST_FILE, &content) < 0)
		return;
	for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "#")] = '\0';
		for (const char *word; (word = strsep(&line, " \t\r"));)
			if (*word)
				take_word(pool_keep(strdup(word)), files, mirrors);
	}
}

struct strings mirrors_named_in(const char *root)
{
	AUTO_FD int root_fd = open_directory(AT_FDCWD, root);
	AUTO_FD int directory_fd = open_directory(root_fd, MORE_SOURCES);
	AUTO(strings_free) struct heap_strings names = { 0 };
	struct strings files = { 0 }, mirrors = { 0 };

	POOL_ADD(&files, "etc/apt/sources.list");
	POOL_ADD(&files, "etc/apk/repositories");
	if (directory_fd >= 0)
		list_directory(directory_fd, &names);
	LIST_FOR_EACH (name, &names)
		if (ends_with(*name, ".list") || ends_with(*name, ".sources"))
			POOL_ADD(&files, pool_printf(MORE_SOURCES "/%s", *name));
	for (size_t i = 0; i < files.count && i < MOST_FILES; i++)
		read_sources(root_fd, files.items[i], &files, &mirrors);
	return mirrors;
}

struct strings known_mirrors_in(const char *root, const struct strings *also_known)
{
	struct strings named = mirrors_named_in(root), known = { 0 };

	LIST_FOR_EACH (mirror, &named)
		if (is_official(*mirror) || strings_contain(also_known, *mirror))
			POOL_ADD(&known, *mirror);
	return known;
}
