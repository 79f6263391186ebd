/* Runs at build time: prints the stock filters as C, since compiling one takes milliseconds. */
#include <stdio.h>

#include "jail/filter_compile.h"

static void print_program(const char *name, const struct bytes *program)
{
	printf("static _Alignas(8) char %s_code[] = \"", name);
	for (size_t i = 0; i < program->size; i++)
		printf("\\%03o", (unsigned char)program->data[i]);
	printf("\";\nconst struct bytes %s = { %s_code, %zu };\n\n", name, name, program->size);
}

int main(void)
{
	struct bytes allowlist, guard;
	struct error err;

	if (filter_compile_allowlist(&(struct syscall_numbers){ 0 }, &allowlist, &err) < 0 ||
	    filter_compile_guard(&guard, &err) < 0) {
		report("%s", err.text);
		return 1;
	}
	printf("#include \"jail/filters.h\"\n\n");
	print_program("stock_allowlist", &allowlist);
	print_program("stock_guard", &guard);
	return fflush(stdout) != 0;
}
