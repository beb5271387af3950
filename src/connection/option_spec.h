/*
 * option_spec.h
 *		Which options there are, where each may stand, and what kind of value it takes.
 */
#ifndef PHX_OPTION_SPEC_H
#define PHX_OPTION_SPEC_H

enum
{
	ON_SERVER = 1 << 0,
	ON_MAPPING = 1 << 1,
	ON_TABLE = 1 << 2,
	ON_COLUMN = 1 << 3,
	ON_IMPORT = 1 << 4,
	IF_PLAIN = 1 << 5, /* only with hbase_table */
};

typedef enum OptionType
{
	OPTION_TEXT,
	OPTION_NAME, /* text that is not empty */
	OPTION_BOOL,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_ORDERED_NAMES,
	OPTION_SEEDS,
	OPTION_CHOICE,
	OPTION_BYTES,
	OPTION_PAD,
	OPTION_VERSIONS,
	OPTION_VALUE_TYPE,
	OPTION_HBASE_TABLE,
} OptionType;

typedef struct OptionSpec
{
	const char *name;
	int places;
	OptionType type;
	int min;
	int max;
	const char *const *choices;
} OptionSpec;

extern const OptionSpec option_specs[]; /* ends with one that has no name */

extern const OptionSpec *option_spec_find(const char *name);

#endif
