/*
 * ordered_names.h
 *		Lists such as 'customer_id, order_id DESC'.
 */
#ifndef PHX_ORDERED_NAMES_H
#define PHX_ORDERED_NAMES_H

#include "nodes/pg_list.h"

typedef struct OrderedName
{
	char *name;
	bool descending;
} OrderedName;

extern List *ordered_names_of_text(const char *text);

#endif
