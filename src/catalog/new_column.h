/*
 * new_column.h
 *		The Phoenix columns that a foreign table's attributes call for.
 */
#ifndef PHX_NEW_COLUMN_H
#define PHX_NEW_COLUMN_H

#include "utils/relcache.h"

#include "src/encode/layout.h"

extern LayoutColumn *new_column(Relation relation, AttrNumber attribute,
								const char *default_family);
extern List *new_table_columns(Relation relation);
extern void new_columns_check(List *columns, int first_new, bool immutable);

#endif
