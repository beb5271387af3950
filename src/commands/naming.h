/*
 * naming.h
 *		Local names for remote tables and columns.
 */
#ifndef PHX_NAMING_H
#define PHX_NAMING_H

#include "nodes/pg_list.h"

extern List *distinct_local_names(List *remote_names, bool for_columns);
extern char *free_local_name(const char *wanted, List *taken);
extern const char *unquoted_index_name(const char *name);
extern List *index_name_spellings(const char *name);

#endif
