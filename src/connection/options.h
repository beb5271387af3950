/*
 * options.h
 *		The options of servers, user mappings, foreign tables, columns and IMPORT.
 */
#ifndef PHX_OPTIONS_H
#define PHX_OPTIONS_H

#include "nodes/pg_list.h"

#include "src/base/ordered_names.h"
#include "src/connection/settings.h"
#include "src/hbase/client.h"

/* Stands for IMPORT FOREIGN SCHEMA where the catalog of an object is expected. */
#define IMPORT_OPTIONS InvalidOid

/* What option_choice gives for "layout", "on_delete" and "source".  For "encoding" it is an
 * Encoding. */
enum
{
	LAYOUT_ROWS,
	LAYOUT_CELLS,
};

enum
{
	ON_DELETE_RESTRICT,
	ON_DELETE_CASCADE,
};

enum
{
	SOURCE_PHOENIX,
	SOURCE_HBASE,
};

/* This is in validator.c. */
extern void options_validate(List *options, Oid catalog);

extern void option_refuse_value(const char *name, const char *value, const char *advice);
extern List *options_of_table(Oid relid);

/* The first option of the name counts, so a table's options go before its server's. */
extern char *option_text(List *options, const char *name);
extern char *option_trimmed(List *options, const char *name);
extern bool option_bool(List *options, const char *name, bool otherwise);
extern int option_number(List *options, const char *name, int otherwise);
extern List *option_ordered_names(List *options, const char *name);
extern int option_choice(List *options, const char *name, int otherwise);
extern bool option_bytes(List *options, const char *name, Bytes *value);
extern int option_pad(List *options);
extern int option_versions(List *options);
extern Oid option_value_type(List *options);
extern char *option_hbase_table(List *options);
extern bool options_make_plain(List *options);
extern bool option_is_plain(const char *name);
extern bool option_shapes_layout(const char *name);
extern ConflictRule option_on_conflict(List *options);
extern void option_seeds(List *options, HBaseConfig *config);

#endif
