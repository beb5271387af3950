/*
 * row.h
 *		HBase's rows and cells, as views into the reply that brought them.
 */
#ifndef PHX_ROW_H
#define PHX_ROW_H

#include "src/base/bytes.h"

#define MAX_ROW_KEY_LENGTH 32767

/* In a write, this leaves the choice of time to the server. */
#define SERVER_TIME PG_INT64_MAX

typedef enum CellKind
{
	CELL_VALUE,
	CELL_DELETED,		 /* a marker that hides the cell's versions up to its own time */
	CELL_FAMILY_DELETED, /* in a write, one with no family deletes them all */

	/* Markers for their own time alone, which we only read. */
	CELL_VERSION_DELETED,
	CELL_FAMILY_VERSION_DELETED,
} CellKind;

typedef struct Cell
{
	Bytes family;
	Bytes qualifier;
	Bytes value;
	int64 timestamp;
	CellKind kind;
} Cell;

typedef struct Row
{
	Bytes key;
	Cell *cells; /* by family, then qualifier */
	int ncells;
} Row;

#define NO_ROW ((Row){NO_BYTES, NULL, 0})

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
extern const Cell *row_find_live_cell(const Row *row, Bytes family, Bytes qualifier);
extern const Cell *row_search_cell(const Row *row, const Cell *name);
extern void row_sort_cells(Row *row);
extern void rows_sort(Row *rows, int count);
extern Row *rows_find(Row *rows, int count, Bytes key);
extern Cell cell_copy(const Cell *cell);
extern Row *row_copy(const Row *row);
extern int64 row_size(const Row *row);
extern int row_count_markers(const Row *row);

/* These share bytes with their arguments. */
extern Row row_overlay(Row row, Row changes);
extern Row row_apply(Row row, Row changes);
extern Row row_without(Row row, Row names);
extern Row row_within(Row row, Row names);
extern Row row_difference(Row from, Row to);

extern void row_serialize(StringInfo out, Row row);
extern Row row_deserialize(Bytes *in);

#endif
