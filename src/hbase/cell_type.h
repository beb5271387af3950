/*
 * cell_type.h
 *		HBase's numbers for the kinds of cell.
 */
#ifndef PHX_CELL_TYPE_H
#define PHX_CELL_TYPE_H

#include "src/base/row.h"

#define TYPE_PUT 4
#define TYPE_DELETE_COLUMN 12
#define TYPE_DELETE_FAMILY 14

static inline CellKind
kind_of_type(uint8 type)
{
	if (type == TYPE_PUT)
		return CELL_VALUE;
	return type == TYPE_DELETE_FAMILY ? CELL_FAMILY_DELETED : CELL_DELETED;
}

#endif
