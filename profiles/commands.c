#include "profiles/commands.h"

#include "base/path.h"

static const char *const shells[] = { "sh", "ash", "bash", "dash", "ksh", "zsh" };

static bool is_shell_line(const struct strings *command)
{
	if (command->count < 3 ||
	    (!streq(command->items[1], "-c") && !streq(command->items[1], "-lc")))
		return false;
	ARRAY_FOR_EACH (shell, shells)
		if (streq(path_name(command->items[0]), *shell))
			return true;
	return false;
}

struct strings command_look_into_shell(const struct strings *command)
{
	if (!is_shell_line(command) || strpbrk(command->items[2], ";&|()<>`$\\\n"))
		return *command;

	struct strings words = { 0 };
	char *end = pool_alloc(strlen(command->items[2]) + 1);
	char quote = 0;
	bool in_word = false;

	for (const char *at = command->items[2]; *at; at++) {
		if (!quote && (*at == ' ' || *at == '\t')) {
			end += in_word;
			in_word = false;
			continue;
		}
		if (!in_word)
			POOL_ADD(&words, end);
		in_word = true;
		if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = quote ? '\0' : *at;
		else
			*end++ = *at;
	}
	return words;
}

static bool begins_with(const struct strings *command, const struct strings *words)
{
	if (!words->count || words->count > command->count)
		return false;
	for (size_t i = 1; i < words->count; i++)
		if (!streq(words->items[i], command->items[i]))
			return false;

	/* /usr/bin/go is go. ./go is whatever the project has under that name. */
	const char *program = command->items[0];

	return streq(words->items[0], program) ||
	       (*program == '/' && streq(words->items[0], path_name(program)));
}

const Profile *commands_match(const Commands *commands, const struct strings *command)
{
	struct strings inner = command_look_into_shell(command);
	const Profile *best = NULL;
	size_t longest = 0;

	for (size_t i = 0; i < commands->n_items; i++) {
		struct strings words = strings_split(commands->items[i]->match->text, " \t\n");

		if (words.count >= longest &&
		    (begins_with(&inner, &words) || begins_with(command, &words))) {
			best = commands->items[i];
			longest = words.count;
		}
	}
	return best;
}
