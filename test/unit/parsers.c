/*
 * parsers.c
 *		The byte-level parsers give back what was encoded, and stay within damaged input.
 */
#include "postgres.h"

#include "src/encode/compound.h"
#include "src/encode/decimal.h"
#include "src/encode/row_key.h"
#include "src/hbase/rpc/wire.h"
#include "test/unit/unit.h"

#define ROUNDS 20000
#define MAX_ITEMS 5
#define CELL_TYPE_PUT 4

static void
test_array(StringInfo out)
{
	int count = 1 + random_below(MAX_ITEMS);
	Bytes elements[MAX_ITEMS];
	Compound array;
	Bytes element;
	Bytes bytes;

	for (int i = 0; i < count; i++)
		elements[i] = random_letters(0);
	array_encode(elements, count, false, false, out);
	EXPECT(array_open(exact_copy(bytes_of_buffer(out)), 0, &array) && array.count == count);
	for (int i = 0; i < count; i++)
		EXPECT(array_element(&array, i, &element) && bytes_equal(element, elements[i]));

	bytes = damaged(out);
	for (int i = 0; array_open(bytes, 0, &array) && i < array.count; i++)
		EXPECT(!array_element(&array, i, &element) || is_within(element, bytes));
}

static void
test_packed_cell(StringInfo out)
{
	int count = 1 + random_below(MAX_ITEMS);
	PackedSlot slots[MAX_ITEMS] = {{true, bytes_of_string("x")}};
	PackedSlot slot;
	Compound cell;
	Bytes bytes;

	for (int i = 1; i < count; i++)
		slots[i] = random_below(3) ? (PackedSlot){true, random_letters(0)} : (PackedSlot){false};
	packed_encode(slots, count, out);
	EXPECT(packed_open(exact_copy(bytes_of_buffer(out)), &cell));
	for (int i = 1; i < MAX_ITEMS; i++)
		EXPECT(packed_slot(&cell, i, &slot) && slot.present == slots[i].present &&
			   (!slot.present || bytes_equal(slot.value, slots[i].value)));

	bytes = damaged(out);
	for (int i = 1; packed_open(bytes, &cell) && i < MAX_ITEMS; i++)
		EXPECT(!packed_slot(&cell, i, &slot) || !slot.present || is_within(slot.value, bytes));
}

static void
test_decimal(StringInfo out)
{
	char *text = psprintf("%s%d.%04d1", random_below(2) ? "-" : "", random_below(100000),
						  random_below(10000));
	Decimal decimal;

	EXPECT(decimal_from_text(text, &decimal));
	decimal_encode(&decimal, out);
	EXPECT(decimal_decode(exact_copy(bytes_of_buffer(out)), false, &decimal));
	EXPECT(strcmp(decimal_to_text(&decimal), text) == 0);
	if (decimal_decode(damaged(out), false, &decimal))
		EXPECT(decimal_from_text(decimal_to_text(&decimal), &decimal));
}

static void
test_row_key(StringInfo out, const Layout *layout)
{
	Bytes parts[] = {bytes_inverted(random_letters(0)), bytes_of_string("1234"), random_letters(0)};
	Bytes found[lengthof(parts)];
	Bytes rest;
	Bytes key;

	row_key_build(layout, parts, 0, out);
	EXPECT(row_key_split(layout, exact_copy(bytes_of_buffer(out)), found, &rest) ==
		   lengthof(parts));
	for (int i = 0; i < lengthof(parts); i++)
		EXPECT(bytes_equal(found[i], parts[i]));

	key = damaged(out);
	for (int i = row_key_split(layout, key, found, &rest) - 1; i >= 0; i--)
		EXPECT(is_within(found[i], key) && is_within(rest, key));
}

static void
test_cell_block(StringInfo out)
{
	Bytes key = random_letters(1);
	Cell sent = {random_letters(1), random_letters(0), random_letters(0), random_below(1000) - 9};
	Bytes whole;
	Bytes block;
	Cell cell;
	Row row;
	int key_length = 2 + key.len + 1 + sent.family.len + sent.qualifier.len + 8 + 1;

	append_big_endian(out, 8 + key_length + sent.value.len, 4);
	append_big_endian(out, key_length, 4);
	append_big_endian(out, sent.value.len, 4);
	append_big_endian(out, key.len, 2);
	append_bytes(out, key);
	append_big_endian(out, sent.family.len, 1);
	append_bytes(out, sent.family);
	append_bytes(out, sent.qualifier);
	append_big_endian(out, sent.timestamp, 8);
	append_big_endian(out, CELL_TYPE_PUT, 1);
	append_bytes(out, sent.value);

	block = exact_copy(bytes_of_buffer(out));
	EXPECT(wire_take_row(&block, 1, &cell, &row) && block.len == 0 && bytes_equal(row.key, key));
	EXPECT(cell_compare_name(&cell, sent.family, sent.qualifier) == 0);
	EXPECT(bytes_equal(cell.value, sent.value) && cell.timestamp == Max(sent.timestamp, 0));

	block = whole = damaged(out);
	EXPECT(!wire_take_row(&block, 1, &cell, &row) ||
		   (is_within(row.key, whole) && is_within(cell.family, whole) &&
			is_within(cell.qualifier, whole) && is_within(cell.value, whole)));
}

static StringInfo
emptied(StringInfo buffer)
{
	resetStringInfo(buffer);
	return buffer;
}

void
test_parsers(void)
{
	Layout layout = {.salt_buckets = 4};
	StringInfo out = makeStringInfo();

	add_key_part(&layout, "VARCHAR", true);
	add_key_part(&layout, "INTEGER", false);
	add_key_part(&layout, "VARCHAR", false);
	for (int round = 0; round < ROUNDS; round++)
	{
		test_array(emptied(out));
		test_packed_cell(emptied(out));
		test_decimal(emptied(out));
		test_row_key(emptied(out), &layout);
		test_cell_block(emptied(out));
	}
}
