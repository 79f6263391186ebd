#include "host/git.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/path.h"

/* What a git that stands by has read may have changed, if its caller has had to wait for a lock. */
#define STAND_BY_MS 50

/* In workspace direct a jail may have written the repository's configuration. */
static const char *const inert_options[] = {
	"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
};

static const char *const fixed_environment[] = {
	("PATH=" SYSTEM_PATH),
	"LC_ALL=C",
	/* A partial clone fetches what it lacks, with a program of the repository's choice. */
	"GIT_ALLOW_PROTOCOL=",
};

/* Not GIT_DIR and its like, which a hook that calls remand has set for another repository. */
static const char *const passed_environment[] = { "HOME=", "XDG_CONFIG_HOME=", "GIT_CONFIG_GLOBAL=",
						  "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=" };
static const char *const setting_variables[] = { "GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_",
						 "GIT_CONFIG_VALUE_" };

struct git_program git_program;

bool git_is_installed(void)
{
	return git_program.path != NULL;
}

static void add_variables(const struct strings *prefixes, struct strings *variables)
{
	for (char **entry = environ; *entry; entry++)
		LIST_FOR_EACH (prefix, prefixes)
			if (starts_with(*entry, *prefix))
				POOL_ADD(variables, *entry);
}

struct strings git_setting_variables(void)
{
	struct strings variables = { 0 };

	add_variables(&STRINGS_OF(setting_variables), &variables);
	return variables;
}

struct capture git_command(const char *directory, const struct strings *arguments,
			   const struct strings *variables)
{
	struct strings argv = { 0 }, environment = { 0 };

	POOL_ADD(&argv, git_program.path ?: "/nonexistent/git");
	POOL_ADD(&argv, "-C");
	POOL_ADD(&argv, directory);
	/* git config runs nothing, and would give these as the user's. */
	if (!streq(*arguments->items, "config"))
		ARRAY_FOR_EACH (option, inert_options)
			POOL_ADD(&argv, *option);
	LIST_FOR_EACH (argument, arguments)
		POOL_ADD(&argv, *argument);
	POOL_ADD(&argv, NULL);

	/* Of two entries for one name, the first counts. */
	LIST_FOR_EACH (variable, variables)
		POOL_ADD(&environment, *variable);
	ARRAY_FOR_EACH (entry, fixed_environment)
		POOL_ADD(&environment, *entry);
	add_variables(&STRINGS_OF(passed_environment), &environment);
	POOL_ADD(&environment, NULL);

	return (struct capture){ argv.items, (char *const *)environment.items,
				 .needs_no_fifo = true };
}

static struct {
	const char *question; /* or NULL */
	const struct bytes *input;
	int pipe[2]; /* -1 unless git is waiting for its input */
	int64_t stands_by_until;
	struct captured git;
} ahead = { .pipe = { -1, -1 } };

static const char *question_of(const char *directory, const struct strings *arguments)
{
	return pool_printf("%s\n%s", directory, strings_join(arguments, "\n"));
}

static bool is_ahead(const char *directory, const struct strings *arguments)
{
	return ahead.question && streq(ahead.question, question_of(directory, arguments));
}

static void end_input(void)
{
	ARRAY_FOR_EACH (end, ahead.pipe)
		fd_close(end);
}

static void drop_ahead(void)
{
	AUTO(bytes_free) struct bytes unwanted = { 0 };

	end_input();
	if (ahead.question)
		process_finish(&ahead.git, &unwanted, &(struct error){ 0 });
	ahead.question = NULL;
}

static void begin_ahead(const char *directory, const struct strings *arguments,
			const struct bytes *input)
{
	struct strings settings = git_setting_variables();
	struct capture capture = git_command(directory, arguments, &settings);

	ahead.input = capture.input = input;
	capture.input_fd = MAX(ahead.pipe[0], 0);
	if (git_is_installed() && process_begin(&capture, &ahead.git, &(struct error){ 0 }) == 0)
		ahead.question = question_of(directory, arguments);
}

void git_stand_by(const char *directory, const struct strings *arguments)
{
	drop_ahead();
	ahead.stands_by_until = monotonic_ms() + STAND_BY_MS;
	/* Only our end may not block: git could be stuck, and what does not fit goes to another. */
	if (pipe2(ahead.pipe, O_CLOEXEC) == 0 && fcntl(ahead.pipe[1], F_SETFL, O_NONBLOCK) == 0)
		begin_ahead(directory, arguments, NULL);
}

void git_ask_ahead(const char *directory, const struct strings *arguments,
		   const struct bytes *input)
{
	if (input && ahead.pipe[1] >= 0 && monotonic_ms() < ahead.stands_by_until &&
	    is_ahead(directory, arguments) &&
	    write(ahead.pipe[1], input->data, input->size) == (ssize_t)input->size) {
		ahead.input = input;
		end_input();
		return;
	}
	drop_ahead();
	begin_ahead(directory, arguments, input);
}

int git_ask(const char *directory, const struct strings *arguments, const struct bytes *input,
	    struct bytes *output, struct error *err)
{
	struct strings settings = git_setting_variables();
	struct capture capture = git_command(directory, arguments, &settings);

	if (!git_is_installed())
		return error_set(err, 0, GIT_IS_MISSING);
	if (ahead.pipe[1] < 0 && input == ahead.input && is_ahead(directory, arguments)) {
		ahead.question = NULL;
		return process_finish(&ahead.git, output, err);
	}
	capture.input = input;
	return process_run(&capture, output, err);
}

static bool has_repository(const char *directory)
{
	struct stat status;

	/* HEAD can be a link to a branch that has no file. */
	return lstat(pool_printf("%s/.git/HEAD", directory), &status) == 0 ||
	       (stat(pool_printf("%s/.git", directory), &status) == 0 && S_ISREG(status.st_mode));
}

/* git gives the same status for a damaged repository, so this searches upward as git does. */
bool git_lacks_repository(const char *directory, int status)
{
	struct stat start, here;

	if ((git_is_installed() && status != GIT_FATAL) || stat(directory, &start) < 0)
		return false;
	while (!has_repository(directory)) {
		if (strlen(directory) <= 1)
			return true;
		directory = pool_keep(path_parent(directory));
		if (stat(directory, &here) < 0 || here.st_dev != start.st_dev)
			return true;
	}
	return false;
}

const char *git_quote(const char *text)
{
	char *quoted = pool_alloc(2 * strlen(text) + 1);

	for (char *end = quoted; *text; text++) {
		if (strchr("\"\\\n", *text))
			*end++ = '\\';
		*end++ = *text == '\n' ? 'n' : *text;
	}
	return pool_printf("\"%s\"", quoted);
}

const char *git_next_field(const struct bytes *output, size_t *offset)
{
	if (*offset >= output->size)
		return NULL;

	const char *field = output->data + *offset;

	*offset += strlen(field) + 1;
	return field;
}
