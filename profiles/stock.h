/* The profiles that are built into the program, from profiles/stock/. */
#pragma once

struct stock_profile {
	const char *name;
	const char *text;
};

/* Ends with a NULL name. */
extern const struct stock_profile stock_profiles[];
