/*
 * cell_type.h
 *		What both transports need to read cells.
 */
#ifndef PHX_CELL_TYPE_H
#define PHX_CELL_TYPE_H

#include "src/base/row.h"

#define TYPE_PUT 4
#define TYPE_DELETE_VERSION 8
#define TYPE_DELETE_FAMILY_VERSION 10
#define TYPE_DELETE_COLUMN 12
#define TYPE_DELETE_FAMILY 14

/* Once parsed, so many take as much memory as the largest frame. */
#define MAX_REPLY_CELLS 4000000

/* HBase takes no write with a negative time, and our sums of times rely on that. */
static inline int64
time_of_cell(int64 sent)
{
	return Max(sent, 0);
}

static inline CellKind
kind_of_type(uint8 type)
{
	if (type == TYPE_PUT)
		return CELL_VALUE;
	if (type == TYPE_DELETE_VERSION)
		return CELL_VERSION_DELETED;
	if (type == TYPE_DELETE_FAMILY_VERSION)
		return CELL_FAMILY_VERSION_DELETED;
	return type == TYPE_DELETE_FAMILY ? CELL_FAMILY_DELETED : CELL_DELETED;
}

#endif
