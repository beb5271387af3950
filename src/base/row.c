/*
 * row.c
 *		Looking into rows, and keeping them.
 */
#include "postgres.h"

#include "src/base/row.h"

/* NULL if the row has no such cell. */
const Cell *
row_find_cell(const Row *row, Bytes family, Bytes qualifier)
{
	for (int i = 0; i < row->ncells; i++)
	{
		if (cell_compare_name(&row->cells[i], family, qualifier) == 0)
			return &row->cells[i];
	}
	return NULL;
}

Cell
cell_copy(const Cell *cell)
{
	return (Cell){bytes_copy(cell->family), bytes_copy(cell->qualifier), bytes_copy(cell->value),
				  cell->timestamp};
}

Row *
row_copy(const Row *row)
{
	Row *copy = palloc(sizeof(Row));

	*copy = (Row){bytes_copy(row->key), palloc(row->ncells * sizeof(Cell)), row->ncells};
	for (int i = 0; i < row->ncells; i++)
		copy->cells[i] = cell_copy(&row->cells[i]);
	return copy;
}
