/*
 * options.h
 *		The options of servers, user mappings, foreign tables, columns and IMPORT.
 */
#ifndef PHX_OPTIONS_H
#define PHX_OPTIONS_H

#include "nodes/pg_list.h"

#include "src/connection/settings.h"
#include "src/hbase/client.h"

/* Stands for IMPORT FOREIGN SCHEMA where the catalog of an object is expected. */
#define IMPORT_OPTIONS InvalidOid

/* One entry of a list such as 'customer_id, order_id DESC'. */
typedef struct OrderedName
{
	char *name;
	bool descending;
} OrderedName;

extern void options_validate(List *options, Oid catalog);
extern List *options_of_table(Oid relid);

/* The first option of the name counts, so a table's options go before its server's. */
extern char *option_text(List *options, const char *name);
extern bool option_bool(List *options, const char *name, bool otherwise);
extern int option_number(List *options, const char *name, int otherwise);
extern List *option_ordered_names(List *options, const char *name);
extern ConflictRule option_on_conflict(List *options);
extern void option_seeds(List *options, HBaseConfig *config);

#endif
