#include "profiles/document.h"

#include "base/cleanup.h"
#include "profiles/value.h"

/* The schema nests five deep. libyaml's time grows with the square of the depth. */
#define NESTING_LIMIT 32

#define QUOTE_IT "put a value that starts with one of * & @ ` % in quotes, as in \"*.pem\""
#define USE_SPACES "indent with spaces, not tabs"

/* By a part of libyaml's problem or context; the first row that matches. */
static const struct cure {
	const char *sign, *text;
} cures[] = {
	{ "tab character", USE_SPACES },
	{ "alias", QUOTE_IT },
	{ "anchor", QUOTE_IT },
	{ "cannot start any token", QUOTE_IT },
	{ "escape", "write a backslash as \\\\, or use single quotes" },
	{ "quoted scalar", "close the quotes" },
	{ "flow sequence",
	  "close the [, part its items with commas, and quote any that hold [ ] { }" },
	{ "flow mapping", "close the {, and part its entries with commas" },
	{ "mapping values", "check the indentation, and quote a value that holds \": \"" },
	{ "simple key", "write each key as \"key: value\", with a space after the colon" },
	{ "", "check the indentation of this line" },
};

static const char *find_cure(const yaml_parser_t *parser)
{
	const struct cure *cure = cures;

	/* The scanner stops at the character that it cannot take, which it has decoded. */
	if (parser->error == YAML_SCANNER_ERROR && parser->unread &&
	    *parser->buffer.pointer == '\t')
		return USE_SPACES;
	while (!strstr(parser->problem, cure->sign) && !strstr(parser->context ?: "", cure->sign))
		cure++;
	return cure->text;
}

static Origin *origin_at(const char *file, yaml_mark_t mark)
{
	return origin_new(file, mark.line + 1, mark.column + 1);
}

static int fail(const char *file, const struct bytes *content, const yaml_parser_t *parser,
		struct error *err)
{
	if (!parser->problem)
		return error_set(err, ENOMEM, "read %s", file);
	if (parser->error == YAML_READER_ERROR) {
		yaml_mark_t mark = { 0 };

		for (size_t i = 0; i < parser->problem_offset && i < content->size; i++) {
			mark.line += content->data[i] == '\n';
			mark.column = content->data[i] == '\n' ? 0 : mark.column + 1;
		}
		return error_at(err, origin_at(file, mark), "%s; save the file as UTF-8 text",
				parser->problem);
	}

	/* What was left open is noticed only later, so point to where it began. */
	bool left_open =
		parser->context &&
		(strstr(parser->context, "flow s") || strstr(parser->context, "flow m") ||
		 strstr(parser->context, "quoted") || strstr(parser->context, "simple key"));

	return error_at(err,
			origin_at(file, left_open ? parser->context_mark : parser->problem_mark),
			"%s; %s", parser->problem, find_cure(parser));
}

static void parser_start(yaml_parser_t *parser, const struct bytes *content)
{
	must_have(yaml_parser_initialize(parser) ? parser : NULL);
	yaml_parser_set_input_string(parser, (const unsigned char *)content->data, content->size);
}

/* Event by event, so that it can stop early. */
static int check_outline(const char *file, const struct bytes *content, struct error *err)
{
	AUTO(yaml_parser_delete) yaml_parser_t parser;
	int depth = 0, documents = 0;

	parser_start(&parser, content);
	for (;;) {
		AUTO(yaml_event_delete) yaml_event_t event = { 0 };

		if (!yaml_parser_parse(&parser, &event))
			return fail(file, content, &parser, err);
		if (event.type == YAML_STREAM_END_EVENT)
			return 0;
		documents += event.type == YAML_DOCUMENT_START_EVENT;
		depth += event.type == YAML_SEQUENCE_START_EVENT ||
			 event.type == YAML_MAPPING_START_EVENT;
		depth -= event.type == YAML_SEQUENCE_END_EVENT ||
			 event.type == YAML_MAPPING_END_EVENT;
		if (depth > NESTING_LIMIT)
			return error_at(err, origin_at(file, event.start_mark),
					"nested more than %d deep; no key takes such a value",
					NESTING_LIMIT);
		if (documents > 1 &&
		    (depth || (event.type == YAML_SCALAR_EVENT && event.data.scalar.length)))
			return error_at(err, origin_at(file, event.start_mark),
					"a second document starts here; remove the --- above it");
	}
}

int document_parse(const char *file, const struct bytes *content, yaml_document_t *document,
		   struct error *err)
{
	AUTO(yaml_parser_delete) yaml_parser_t parser;

	parser_start(&parser, content);
	if (check_outline(file, content, err) < 0)
		return -1;
	return yaml_parser_load(&parser, document) ? 0 : fail(file, content, &parser, err);
}
