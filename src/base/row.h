/*
 * row.h
 *		HBase's rows and cells, as views into the reply that brought them.
 */
#ifndef PHX_ROW_H
#define PHX_ROW_H

#include "src/base/bytes.h"

#define MAX_ROW_KEY_LENGTH 32767

typedef struct Cell
{
	Bytes family;
	Bytes qualifier;
	Bytes value;
	int64 timestamp;
} Cell;

typedef struct Row
{
	Bytes key;
	Cell *cells; /* by family, then qualifier */
	int ncells;
} Row;

static inline int
cell_compare_name(const Cell *cell, Bytes family, Bytes qualifier)
{
	int order = bytes_compare(cell->family, family);

	return order != 0 ? order : bytes_compare(cell->qualifier, qualifier);
}

extern const Cell *row_find_cell(const Row *row, Bytes family, Bytes qualifier);
extern Cell cell_copy(const Cell *cell);
extern Row *row_copy(const Row *row);

#endif
