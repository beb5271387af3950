/*
 * row.c
 *		Looking into rows, combining them and keeping them.  Builds without the server.
 */
#include "postgres.h"

#include "miscadmin.h"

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

/* The same, in a row that has its delete markers.  Those of single versions are not heeded. */
const Cell *
row_find_live_cell(const Row *row, Bytes family, Bytes qualifier)
{
	const Cell *newest = row_find_cell(row, family, qualifier);

	if (newest == NULL || newest->kind != CELL_VALUE)
		return NULL;
	for (const Cell *cell = row->cells; cell < newest; cell++)
	{
		if (cell->kind == CELL_FAMILY_DELETED && cell->timestamp >= newest->timestamp &&
			bytes_equal(cell->family, family))
			return NULL;
	}
	return newest;
}

static int
compare_cells(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return cell_compare_name(a, ((const Cell *) b)->family, ((const Cell *) b)->qualifier);
}

/* The same, for a row that may be wide. */
const Cell *
row_search_cell(const Row *row, const Cell *name)
{
	return row->ncells > 0 ? bsearch(name, row->cells, row->ncells, sizeof(Cell), compare_cells)
						   : NULL;
}

void
row_sort_cells(Row *row)
{
	qsort(row->cells, row->ncells, sizeof(Cell), compare_cells);
}

static int
compare_key_with_row(const void *key, const void *row)
{
	return bytes_compare(*(const Bytes *) key, ((const Row *) row)->key);
}

static int
compare_rows(const void *a, const void *b)
{
	return compare_key_with_row(&((const Row *) a)->key, b);
}

void
rows_sort(Row *rows, int count)
{
	qsort(rows, count, sizeof(Row), compare_rows);
}

/* Among rows in key order; NULL if none has the key. */
Row *
rows_find(Row *rows, int count, Bytes key)
{
	return count > 0 ? bsearch(&key, rows, count, sizeof(Row), compare_key_with_row) : NULL;
}

Cell
cell_copy(const Cell *cell)
{
	return (Cell){bytes_copy(cell->family), bytes_copy(cell->qualifier), bytes_copy(cell->value),
				  cell->timestamp, cell->kind};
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

/* About what its cells take in a request. */
int64
row_size(const Row *row)
{
	int64 size = 0;

	for (int i = 0; i < row->ncells; i++)
		size += (int64) sizeof(Cell) + row->key.len + row->cells[i].qualifier.len +
				row->cells[i].value.len;
	return size;
}

int
row_count_markers(const Row *row)
{
	int count = 0;

	for (int i = 0; i < row->ncells; i++)
		count += row->cells[i].kind != CELL_VALUE;
	return count;
}

/*
 * Says whether to keep a cell, and may change it.  It is the right row's if that has one of the
 * name, and else the left row's.  "left" is NULL if the left row has none.
 */
typedef bool (*CellRule)(const Cell *left, bool in_right, Cell *cell);

static inline Row
merge_rows(Row left, Row right, CellRule rule)
{
	Row merged = {left.key.len > 0 ? left.key : right.key,
				  palloc((left.ncells + right.ncells) * sizeof(Cell))};
	int i = 0;
	int j = 0;

	while (i < left.ncells || j < right.ncells)
	{
		int order = i == left.ncells	? 1
					: j == right.ncells ? -1
										: cell_compare_name(&left.cells[i], right.cells[j].family,
															right.cells[j].qualifier);
		const Cell *earlier = order <= 0 ? &left.cells[i++] : NULL;
		Cell *result = &merged.cells[merged.ncells];

		*result = order >= 0 ? right.cells[j++] : left.cells[i - 1];
		merged.ncells += rule(earlier, order >= 0, result);
	}
	return merged;
}

static bool
any_cell(const Cell *left, bool in_right, Cell *cell)
{
	return true;
}

static bool
any_value(const Cell *left, bool in_right, Cell *cell)
{
	return cell->kind == CELL_VALUE;
}

static bool
left_alone(const Cell *left, bool in_right, Cell *cell)
{
	return !in_right;
}

static bool
change_between(const Cell *left, bool in_right, Cell *cell)
{
	if (!in_right)
		*cell = (Cell){cell->family, cell->qualifier, NO_BYTES, SERVER_TIME, CELL_DELETED};
	return left == NULL || !in_right || !bytes_equal(left->value, cell->value);
}

/* Two sets of changes as one. */
Row
row_overlay(Row row, Row changes)
{
	return merge_rows(row, changes, any_cell);
}

/* The values that are left after the changes, which delete no whole family. */
Row
row_apply(Row row, Row changes)
{
	return merge_rows(row, changes, any_value);
}

Row
row_without(Row row, Row names)
{
	return names.ncells > 0 ? merge_rows(row, names, left_alone) : row;
}

/* Those of the row's cells that have one of these names. */
Row
row_within(Row row, Row names)
{
	return row_without(row, row_without(row, names));
}

/* The changes that turn one row's values into another's. */
Row
row_difference(Row from, Row to)
{
	return merge_rows(from, to, change_between);
}

/* For this backend's own temporary files. */
void
row_serialize(StringInfo out, Row row)
{
	append_sized(out, row.key);
	append_size(out, row.ncells);
	for (int i = 0; i < row.ncells; i++)
	{
		append_size(out, row.cells[i].kind);
		append_size(
			out, row.cells[i].timestamp == SERVER_TIME ? 0 : (uint64) row.cells[i].timestamp + 1);
		append_sized(out, row.cells[i].family);
		append_sized(out, row.cells[i].qualifier);
		append_sized(out, row.cells[i].value);
	}
}

/* The row points into the bytes, which this moves past. */
Row
row_deserialize(Bytes *in)
{
	Row row = {take_sized(in)};

	row.ncells = (int) take_size(in);
	row.cells = row.ncells > 0 ? palloc(row.ncells * sizeof(Cell)) : NULL;
	for (int i = 0; i < row.ncells; i++)
	{
		Cell *cell = &row.cells[i];

		cell->kind = (CellKind) take_size(in);
		cell->timestamp = (int64) ((take_size(in) - 1) & PG_INT64_MAX);
		cell->family = take_sized(in);
		cell->qualifier = take_sized(in);
		cell->value = take_sized(in);
	}
	return row;
}
