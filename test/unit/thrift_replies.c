/*
 * thrift_replies.c
 *		A gateway's reply is read rightly however it is cut up, and safely however it is damaged.
 */
#include "postgres.h"

#include "src/hbase/thrift/rows.h"
#include "test/unit/unit.h"

#define ROUNDS 20000
#define MAX_RESULTS 20

static void
append_length(StringInfo out, bool compact, int length)
{
	if (compact)
		append_size(out, length);
	else
		append_big_endian(out, length, 4);
}

/* In the compact protocol, this is the long form, which does not depend on the field before. */
static void
append_field(StringInfo out, bool compact, int id, WireType type, int compact_type)
{
	append_big_endian(out, compact ? compact_type : (int) type, 1);
	append_big_endian(out, compact ? 2 * id : id, compact ? 1 : 2);
}

static void
append_binary(StringInfo out, bool compact, int id, Bytes value)
{
	append_field(out, compact, id, WIRE_BINARY, 8);
	append_length(out, compact, value.len);
	append_bytes(out, value);
}

static void
append_structs(StringInfo out, bool compact, int id, int count)
{
	append_field(out, compact, id, WIRE_LIST, 9);
	append_big_endian(out, compact ? 0xFC : WIRE_STRUCT, 1);
	append_length(out, compact, count);
}

/* One cell that is flagged as a piece of its row, and a map that no reader knows. */
static void
append_result(StringInfo out, bool compact, const Cell *cell)
{
	append_binary(out, compact, 1, bytes_of_string("key"));
	append_structs(out, compact, 2, 1);
	append_binary(out, compact, 1, cell->family);
	append_binary(out, compact, 2, cell->qualifier);
	append_binary(out, compact, 3, cell->value);
	append_field(out, compact, 4, WIRE_I64, 6);
	if (compact)
		append_size(out, cell->timestamp < 0 ? -2 * cell->timestamp - 1 : 2 * cell->timestamp);
	else
		append_big_endian(out, cell->timestamp, 8);
	append_big_endian(out, WIRE_STOP, 1);

	append_field(out, compact, 4, WIRE_BOOL, 1);
	append_big_endian(out, true, !compact);
	append_field(out, compact, 9, WIRE_MAP, 11);
	append_bytes(out, compact ? bytes_make("\1\x83\1a\7", 5)
							  : bytes_make("\13\3\0\0\0\1\0\0\0\1a\7", 12));
	append_big_endian(out, WIRE_STOP, 1);
}

static Results
read_results(WireCursor *cursor)
{
	WireField field = {0};
	bool is_exception;

	wire_message(cursor, &is_exception);
	wire_next_field(cursor, &field);
	return take_results(cursor, field.type, MAX_RESULTS);
}

/* As if the bytes came a few at a time.  The length is 0 unless the state is OK. */
static int
find_end_in_steps(Bytes bytes, bool compact, WireState *state)
{
	WireWalk walk = {0};
	int arrived = 0;

	do
	{
		Bytes so_far;

		arrived += 1 + random_below(30);
		so_far = exact_copy(bytes_slice(bytes, 0, Min(arrived, bytes.len)));
		*state = wire_find_end(&walk, so_far, compact);
		pfree((uint8 *) so_far.data);
	} while (*state == WIRE_CUT_SHORT && arrived < bytes.len);
	return *state == WIRE_OK ? walk.length : 0;
}

static void
test_damaged(Bytes bytes, bool compact)
{
	WireCursor cursor = wire_cursor(bytes, compact);
	Results results = read_results(&cursor);
	WireWalk at_once = {0};
	WireState state;
	int length = find_end_in_steps(bytes, compact, &state);

	EXPECT(wire_find_end(&at_once, bytes, compact) == state);
	EXPECT(state != WIRE_OK || at_once.length == length);
	for (int i = 0; i < results.nrows; i++)
	{
		const Row *row = &results.rows[i];

		EXPECT(is_within(row->key, bytes) && row->ncells > 0);
		for (const Cell *cell = row->cells; cell < row->cells + row->ncells; cell++)
			EXPECT(is_within(cell->family, bytes) && is_within(cell->qualifier, bytes) &&
				   is_within(cell->value, bytes));
	}
}

static void
test_reply(StringInfo out, bool compact)
{
	int count = 1 + random_below(MAX_RESULTS);
	Cell sent[MAX_RESULTS];
	WireCursor cursor;
	WireState state;
	Results results;

	append_bytes(out, compact ? bytes_make("\x82\x41\0\1m", 5)
							  : bytes_make("\x80\1\0\2\0\0\0\1m\0\0\0\0", 13));
	append_structs(out, compact, 0, count);
	for (int i = 0; i < count; i++)
	{
		sent[i] = (Cell){random_letters(1), random_letters(0), random_letters(0),
						 (random_below(1000) - 9) * (INT64CONST(1) << 40)};
		append_result(out, compact, &sent[i]);
	}
	append_big_endian(out, WIRE_STOP, 1);

	EXPECT(find_end_in_steps(bytes_of_buffer(out), compact, &state) == out->len);
	cursor = wire_cursor(exact_copy(bytes_of_buffer(out)), compact);
	results = read_results(&cursor);
	EXPECT(cursor.state == WIRE_OK && results.count == count && results.last_is_partial);
	EXPECT(results.nrows == 1 && results.rows[0].ncells == count);
	for (int i = 0; i < count; i++)
	{
		const Cell *cell = &results.rows[0].cells[i];

		EXPECT(cell_compare_name(cell, sent[i].family, sent[i].qualifier) == 0);
		EXPECT(bytes_equal(cell->value, sent[i].value));
		EXPECT(cell->timestamp == Max(sent[i].timestamp, 0));
	}
	test_damaged(damaged(out), compact);
}

void
test_thrift_replies(void)
{
	StringInfo out = makeStringInfo();

	for (int round = 0; round < ROUNDS; round++)
	{
		resetStringInfo(out);
		test_reply(out, round % 2);
	}
}
