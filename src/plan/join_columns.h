/*
 * join_columns.h
 *		The columns of a join that we run as a scan.
 */
#ifndef PHX_JOIN_COLUMNS_H
#define PHX_JOIN_COLUMNS_H

#include "nodes/primnodes.h"

/* The expressions that a join's plan may refer to. */
typedef struct JoinColumns
{
	List *output;
	List *inputs;
} JoinColumns;

extern Node *spelled_as_output(Node *node, void *columns);

#endif
