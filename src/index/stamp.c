/*
 * stamp.c
 *		The cell that every write of a row replaces, and is conditional on.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "src/index/stamp.h"

#define STAMP_QUALIFIER "s"

/* The time, and then a random number that tells our write from another's of that time. */
#define STAMP_BYTES (2 * sizeof(int64))

/* With no value, a marker. */
Cell
stamp_cell(Bytes value)
{
	return (Cell){bytes_of_string(STAMP_FAMILY), bytes_of_string(STAMP_QUALIFIER), value,
				  SERVER_TIME, value.len > 0 ? CELL_VALUE : CELL_DELETED};
}

/* Leaves the row with only the cells that users see. */
Stamp
row_take_stamp(Row *row)
{
	Cell name = stamp_cell(NO_BYTES);
	const Cell *cell = row_search_cell(row, &name);
	Stamp stamp = {cell ? cell->value : NO_BYTES, cell ? Min(cell->timestamp, SERVER_TIME - 2) : 0};

	*row = row_without_hidden(*row);
	for (int i = 0; i < row->ncells; i++)
		stamp.time = Max(stamp.time, Min(row->cells[i].timestamp, SERVER_TIME - 2));
	return stamp;
}

Bytes
stamp_new_value(int64 time)
{
	uint8 *value = palloc(STAMP_BYTES);
	uint64 ordered = pg_hton64(time);

	memcpy(value, &ordered, sizeof(ordered));
	if (!pg_strong_random(value + sizeof(ordered), STAMP_BYTES - sizeof(ordered)))
		elog(ERROR, "could not generate a random number");
	return bytes_make(value, STAMP_BYTES);
}

/* 0 if there is none. */
int64
stamp_value_time(Bytes value)
{
	return value.len == STAMP_BYTES
			   ? (int64) (read_big_endian(value.data, sizeof(int64)) & PG_INT64_MAX)
			   : 0;
}
