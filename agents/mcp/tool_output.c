#include "agents/mcp/tool_output.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/quote.h"
#include "base/status.h"

bool tool_output_read(struct tool_output *output, int fd)
{
	char *part = output->size < KEPT_BYTES ? output->head : output->tail;
	size_t offset = output->size % KEPT_BYTES;
	ssize_t count = TEMP_FAILURE_RETRY(read(fd, part + offset, KEPT_BYTES - offset));

	output->size += count > 0 ? count : 0;
	return count > 0;
}

static void write_range(FILE *out, const struct tool_output *output, uint64_t from, uint64_t to)
{
	for (uint64_t at = from; at < to; at++) {
		char byte = (at < KEPT_BYTES ? output->head : output->tail)[at % KEPT_BYTES];

		/* A NUL would end the text. This byte is not UTF-8, and is replaced as such. */
		fputc(byte ?: 0xff, out);
	}
}

/* As UTF-8; the caller frees it. */
static char *kept_text(const struct tool_output *output)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;
	FILE *out = must_have(open_memstream(&bytes, &size));

	if (output->size <= sizeof(output->head) + sizeof(output->tail)) {
		write_range(out, output, 0, output->size);
	} else {
		write_range(out, output, 0, KEPT_BYTES);
		fprintf(out,
			"\n[output truncated: %" PRIu64 " of %" PRIu64 " bytes were cut here]\n",
			output->size - sizeof(output->head) - sizeof(output->tail), output->size);
		write_range(out, output, output->size - KEPT_BYTES, output->size);
	}
	fclose(out);
	return quote_as_utf8(must_have(bytes));
}

json_t *tool_output_text(const struct tool_output *output, int status, const char *when_silent)
{
	AUTO_FREE char *text = kept_text(output);

	if (status == STATUS_DONE)
		return must_have(json_string(*text ? text : when_silent));
	return must_have(json_sprintf("%s%s[exit status %d]", text,
				      *text && !ends_with(text, "\n") ? "\n" : "", status));
}
