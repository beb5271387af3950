/*
 * rows.c
 *		The rows in a gateway's reply, parsed in place.  Builds without the server.
 */
#include "postgres.h"

#include "src/hbase/cell_type.h"
#include "src/hbase/thrift/rows.h"

/* A family, a qualifier and a value that are all empty, in the compact protocol. */
#define MIN_CELL_BYTES 7

enum
{
	RESULT_ROW = 1,
	RESULT_CELLS = 2,
	RESULT_PARTIAL = 4,
};

enum
{
	VALUE_FAMILY = 1,
	VALUE_QUALIFIER = 2,
	VALUE_BYTES = 3,
	VALUE_TIMESTAMP = 4,
	VALUE_TYPE = 6,
};

static void
take_cell(WireCursor *cursor, Cell *cell)
{
	*cell = (Cell){0};
	for (WireField field = {0}; wire_next_field(cursor, &field);)
	{
		if (field.id == VALUE_FAMILY)
			cell->family = wire_binary(cursor, field.type);
		else if (field.id == VALUE_QUALIFIER)
			cell->qualifier = wire_binary(cursor, field.type);
		else if (field.id == VALUE_BYTES)
			cell->value = wire_binary(cursor, field.type);
		else if (field.id == VALUE_TIMESTAMP)
			cell->timestamp = time_of_cell(wire_number(cursor, field.type));
		else if (field.id == VALUE_TYPE)
			cell->kind = kind_of_type((uint8) wire_number(cursor, field.type));
		else
			wire_skip(cursor, field.type);
	}
}

static void
take_cells(WireCursor *cursor, WireType type, Row *row, int64 *total)
{
	int count = wire_list(cursor, type, WIRE_STRUCT);

	if (row->cells || count > (cursor->end - cursor->at) / MIN_CELL_BYTES ||
		(*total += count) > MAX_REPLY_CELLS)
	{
		wire_reject(cursor);
		return;
	}
	row->cells = palloc(count * sizeof(Cell));
	for (row->ncells = 0; row->ncells < count; row->ncells++)
		take_cell(cursor, &row->cells[row->ncells]);
}

static Row
take_result(WireCursor *cursor, bool *is_partial, int64 *total_cells)
{
	Row row = NO_ROW;

	*is_partial = false;
	for (WireField field = {0}; wire_next_field(cursor, &field);)
	{
		if (field.id == RESULT_ROW)
			row.key = wire_binary(cursor, field.type);
		else if (field.id == RESULT_CELLS)
			take_cells(cursor, field.type, &row, total_cells);
		else if (field.id == RESULT_PARTIAL)
			*is_partial = wire_number(cursor, field.type);
		else
			wire_skip(cursor, field.type);
	}
	if (row.key.len > MAX_ROW_KEY_LENGTH)
		wire_reject(cursor);
	return row;
}

/* "capacity" is how many cells the row has room for. */
static void
add_piece(Row *row, int *capacity, Row piece)
{
	if (row->ncells + piece.ncells > *capacity)
	{
		*capacity = 2 * (row->ncells + piece.ncells);
		row->cells = repalloc(row->cells, *capacity * sizeof(Cell));
	}
	memcpy(row->cells + row->ncells, piece.cells, piece.ncells * sizeof(Cell));
	row->ncells += piece.ncells;
	pfree(piece.cells);
}

/* Takes a list of results, and joins those that are pieces of one row. */
Results
take_results(WireCursor *cursor, WireType type, int max_count)
{
	Results results = {wire_list(cursor, type, WIRE_STRUCT)};
	int64 total_cells = 0;
	int capacity = 0;

	if (results.count > max_count)
	{
		wire_reject(cursor);
		results.count = 0;
	}
	results.rows = palloc(results.count * sizeof(Row));
	for (int i = 0; i < results.count; i++)
	{
		bool is_partial;
		Row row = take_result(cursor, &is_partial, &total_cells);

		if (row.ncells == 0)
			continue;
		if (results.last_is_partial && bytes_equal(row.key, results.rows[results.nrows - 1].key))
			add_piece(&results.rows[results.nrows - 1], &capacity, row);
		else
		{
			results.rows[results.nrows++] = row;
			capacity = row.ncells;
		}
		results.last_is_partial = is_partial;
	}
	results.has_too_many_cells = total_cells > MAX_REPLY_CELLS;
	return results;
}
