#include "jail/net/secret_values.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/status.h"
#include "host/jail_writable.h"

/* A shorter one would be found in replies by chance, and be replaced there. */
#define SHORTEST 4
#define LONGEST (32 << 10)
/* Up to this length it may be a word such as "test", set for a server that wants no key. */
#define LONGEST_WORD 12
/* Up to this length, what lacks either letters or digits is a name or a number, and no key. */
#define LONGEST_NAME 20
#define BEARER "Bearer "
/* Agents have saved placeholders that start with it, so it must stay as it is. */
#define LABEL "remand_stand_in_"
#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* Neither its directory nor its PATH leads to a program that a jail wrote. */
static int run_command(const struct plan *plan, const char *line, struct bytes *value,
		       struct error *err)
{
	struct strings left_out = { 0 };
	AUTO_FREE char *path = quote_for_shell(
		search_path_outside_jails(&plan->places, plan->project.path, &left_out)
			?: SYSTEM_PATH);
	const char *script =
		pool_printf("cd / && unset OLDPWD && export PATH=%s || exit\n%s", path, line);
	int status = process_capture((const char *[]){ "/bin/sh", "-c", script, NULL }, NULL, NULL,
				     value, err);

	if (status == STATUS_NOT_FOUND && left_out.count)
		error_append(
			err,
			"its PATH lacks %s, where a jail could write; name the program in full",
			strings_join(&left_out, ", "));
	return status == 0 ? 0 : error_context(err, "its command failed");
}

static int read_raw(const struct plan *plan, const struct planned_secret *secret,
		    struct bytes *value, struct error *err)
{
	if (secret->source == FROM_COMMAND)
		return run_command(plan, secret->operand, value, err);
	if (secret->source == FROM_VARIABLE) {
		value->data = xstrdup(getenv(secret->operand) ?: "");
		value->size = strlen(value->data);
		return 0;
	}

	AUTO_FD int fd = open_regular(AT_FDCWD, secret->operand);

	if (fd < 0 && errno == NOT_A_FILE)
		return error_set(err, 0, "%s is not a regular file", secret->operand);
	if (fd < 0 || read_all(fd, LONGEST, value) < 0)
		return error_set(err, errno, "read %s", secret->operand);
	return 0;
}

static bool is_on(const Flag *flag)
{
	return flag && flag->value;
}

/* Not by printf, which would leave a copy in its buffer. */
static char *trimmed(const char *start, const char *end)
{
	start += strspn(start, " \t\r\n");
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return pool_keep(strndup(start, end > start ? end - start : 0));
}

static char *read_value(const struct plan *plan, const struct planned_secret *secret,
			struct error *err)
{
	AUTO(bytes_wipe) struct bytes raw = { 0 };

	if (read_raw(plan, secret, &raw, err) < 0)
		return NULL;
	/* A NUL would end the text, so it becomes another character that no value may have. */
	for (char *at = raw.data; (at = memchr(at, '\0', raw.data + raw.size - at));)
		*at = '\1';
	return trimmed(raw.data + (starts_with(raw.data, "\xef\xbb\xbf") ? 3 : 0),
		       raw.data + raw.size);
}

/*
 * A server that wants no key is given a word such as "ollama", and a header may hold a team's
 * name. To replace those in a prompt or a reply would falsify it.
 */
static bool is_word(const struct planned_secret *secret, const char *value)
{
	return (secret->base || is_on(secret->given->headers)) &&
	       (strlen(value) < SHORTEST ||
		(strlen(value) <= LONGEST_NAME &&
		 (!strpbrk(value, LETTERS) || !strpbrk(value, DIGITS))));
}

static int check_value(const struct planned_secret *secret, const char *value, struct error *err)
{
	for (const char *at = value; *at; at++)
		if (iscntrl((unsigned char)*at))
			return error_set(err, 0,
					 "it has more than one line, or a control character, so no "
					 "header can carry it");
	if (!*value)
		return error_set(err, 0, "it is empty");
	if ((strlen(value) < SHORTEST && !is_word(secret, value)) || strlen(value) > LONGEST)
		return error_set(err, 0, "it must have from %d to %d characters", SHORTEST,
				 LONGEST);
	return 0;
}

/* The same in every jail, since programs store a key or ask once about it. It is no secret. */
static char *make_placeholder(const char *name, size_t length)
{
	AUTO_FREE char *key = name_for_key(name);
	uint64_t hash = strtoull(strrchr(key, '-') + 1, NULL, 16);
	unsigned short state[] = { hash, hash >> 16, hash >> 32 };
	char *placeholder = pool_alloc(length + 1);
	char *at = length >= 2 * strlen(LABEL) ? stpcpy(placeholder, LABEL) : placeholder;

	while (at < placeholder + length)
		*at++ = LETTERS[nrand48(state) % strlen(LETTERS)];
	return placeholder;
}

/* Tells whether the value was found as a part of something longer. */
static bool replace_value(const char **text, size_t from, const GatewaySecret *secret)
{
	if (!strstr(*text + from, secret->real))
		return false;

	char *copy = pool_keep(strdup(*text));

	for (char *at = copy + from; (at = strstr(at, secret->real));)
		at = mempcpy(at, secret->placeholder, strlen(secret->real));
	*text = copy;
	return !streq(copy + from, secret->placeholder);
}

/* The value may also have been passed under another name, or by a shell as an argument. */
static void replace_everywhere(struct acquired *acquired, const GatewaySecret *secret,
			       const Origin *origin)
{
	bool may_be_chance = strings_contain(&acquired->command, secret->real);

	LIST_FOR_EACH (variable, &acquired->environment)
		may_be_chance |= replace_value(variable, strcspn(*variable, "=") + 1, secret);
	LIST_FOR_EACH (word, &acquired->command)
		may_be_chance |= replace_value(word, 0, secret);
	if (may_be_chance && strlen(secret->real) <= LONGEST_WORD)
		notes_warn(&acquired->notes, origin,
			   "the short value of the secret %s is also in the command or a variable, "
			   "and was replaced there; if it is only a dummy, make it longer",
			   secret->name);
}

static GatewaySecret__BaseUrl *describe_base(const struct base_url *url)
{
	GatewaySecret__BaseUrl *base = schema_new(&gateway_secret__base_url__descriptor);

	base->variable = url->variable->text;
	base->host = (char *)url->host;
	base->port = url->port;
	base->path = (char *)url->path;
	base->is_plain = url->is_plain;
	base->is_local = url->is_local;
	return base;
}

/* The placeholder depends on `seed`. Returns it, or NULL. */
static const char *add_value(struct acquired *acquired, const struct planned_secret *planned,
			     const char *seed, char *real, struct secret_values *values,
			     struct error *err)
{
	GatewaySecret *secret = schema_new(&gateway_secret__descriptor);
	struct strings hosts = texts_as_strings(planned->given->hosts);
	struct strings requests = texts_as_strings(planned->given->requests);
	struct strings query = texts_as_strings(planned->given->query);

	if (check_value(planned, real, err) < 0)
		return NULL;
	secret->name = (char *)planned->name;
	secret->real = real;
	/* A placeholder so short would be found in other headers by chance. */
	secret->placeholder = strlen(real) < SHORTEST ? real : make_placeholder(seed, strlen(real));
	secret->hosts = (char **)hosts.items;
	secret->n_hosts = hosts.count;
	secret->requests = (char **)requests.items;
	secret->n_requests = requests.count;
	secret->query = (char **)query.items;
	secret->n_query = query.count;
	secret->base_url = planned->base ? describe_base(planned->base) : NULL;
	secret->has_is_exclusive = secret->is_exclusive = is_on(planned->given->exclusive);
	secret->has_is_word = secret->is_word = is_word(planned, real);
	POOL_ADD(values, secret);
	if (!secret->is_word)
		replace_everywhere(acquired, secret, planned->given->env->origin);
	return secret->placeholder;
}

/* A header ends with its line, or at a comma that another one's name follows. */
static char *end_of_header(char *at)
{
	for (; *(at += strcspn(at, ",\r\n")) == ','; at++) {
		const char *name = at + 1 + strspn(at + 1, " \t");
		size_t length = strspn(name, LETTERS DIGITS "-_");

		if (length && name[length + strspn(name + length, " \t")] == ':')
			break;
	}
	return at;
}

/* Puts a placeholder in the place of each value, which is as long. Returns `text`, or NULL. */
static const char *add_headers(struct acquired *acquired, const struct planned_secret *planned,
			       char *text, struct secret_values *values, struct error *err)
{
	size_t count = 0;

	for (char *at = text, *end; *(at += strspn(at, ", \t\r\n")); at = end) {
		end = end_of_header(at);
		at = memchr(at, ':', end - at);
		if (!at) {
			error_fill(err, 0, "write each header as Name: value");
			return NULL;
		}
		at += 1 + strspn(at + 1, " \t");
		at += starts_with(at, BEARER) ? strlen(BEARER) + strspn(at + strlen(BEARER), " \t")
					      : 0;

		char *value = trimmed(at, end);
		const char *seed = pool_printf("%s %zu", planned->name, count++);
		const char *placeholder =
			*value ? add_value(acquired, planned, seed, value, values, err) : "";

		if (!placeholder)
			return NULL;
		memcpy(at, placeholder, strlen(value));
	}
	return text;
}

int secret_values_fetch(struct acquired *acquired, struct secret_values *values, struct error *err)
{
	const struct plan *plan = acquired->plan;
	struct strings for_jail = { 0 };

	*values = (struct secret_values){ 0 };
	LIST_FOR_EACH (planned, &plan->network.secrets) {
		char *real = read_value(plan, planned, err);
		const char *placeholder = NULL;

		if (real && *real && is_on(planned->given->headers))
			placeholder = add_headers(acquired, planned, real, values, err);
		else if (real)
			placeholder =
				add_value(acquired, planned, planned->name, real, values, err);
		if (!placeholder)
			return error_context(err, "%s: the secret %s",
					     origin_text(planned->given->env->origin),
					     planned->name);
		POOL_ADD(&for_jail, pool_printf("%s=%s", planned->name, placeholder));
	}
	LIST_FOR_EACH (assignment, &for_jail)
		variables_replace(&acquired->environment, *assignment);
	return 0;
}

void secret_values_wipe(struct secret_values *values)
{
	LIST_FOR_EACH (secret, values)
		explicit_bzero((*secret)->real, strlen((*secret)->real));
}
