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

/* As bytes_compare, but names are mostly too short to repay a call of memcmp. */
static inline int
compare_names(Bytes a, Bytes b)
{
	for (int i = 0; i < Min(a.len, b.len); i++)
	{
		if (a.data[i] != b.data[i])
			return a.data[i] - b.data[i];
	}
	return a.len - b.len;
}

static inline int
cell_compare_name(const Cell *cell, Bytes family, Bytes qualifier)
{
	int order = compare_names(cell->family, family);

	return order != 0 ? order : compare_names(cell->qualifier, qualifier);
}

extern const Cell *row_find_cell(const Row *row, Bytes family, Bytes qualifier);
extern Cell cell_copy(const Cell *cell);
extern Row *row_copy(const Row *row);

#endif
