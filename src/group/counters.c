/*
 * counters.c
 *		The cell in which a row of a table group counts its children; see docs/formats.md.
 */
#include "postgres.h"

#include "src/encode/describe.h"
#include "src/group/counters.h"

#define ID_BYTES 2
#define NUMBER_BYTES 5
#define COUNTER_BYTES (ID_BYTES + 2 * NUMBER_BYTES)

/* How many the row has.  Sets *value for counter_at. */
int
counters_length(const Layout *layout, const Row *row, Bytes *value)
{
	Cell name = layout_counters_cell(layout);
	const Cell *cell = row_find_cell(row, name.family, name.qualifier);

	*value = cell ? cell->value : NO_BYTES;
	if (value->len % COUNTER_BYTES != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("row %s of HBase table \"%s\" has malformed counters of its children",
					   describe_row_key(layout, row->key), layout->full_name),
				errdetail("Found %s.", bytes_to_hex(*value)));
	return value->len / COUNTER_BYTES;
}

Counter
counter_at(Bytes value, int position)
{
	const uint8 *at = value.data + (Size) position * COUNTER_BYTES;

	return (Counter){(int) read_big_endian(at, ID_BYTES),
					 (int64) read_big_endian(at + ID_BYTES, NUMBER_BYTES),
					 (int64) read_big_endian(at + ID_BYTES + NUMBER_BYTES, NUMBER_BYTES)};
}

Counter
counter_of(const Layout *layout, const Row *row, int member_id)
{
	Bytes value;
	int count = counters_length(layout, row, &value);

	for (int i = 0; i < count; i++)
	{
		if (counter_at(value, i).member_id == member_id)
			return counter_at(value, i);
	}
	return (Counter){member_id};
}

/* One that is at zero is left out. */
void
counter_append(StringInfo value, Counter counter)
{
	if (counter.rows <= 0)
		return;
	append_big_endian(value, counter.member_id, ID_BYTES);
	append_big_endian(value, counter.rows, NUMBER_BYTES);
	append_big_endian(value, Max(counter.bytes, 0), NUMBER_BYTES);
}
