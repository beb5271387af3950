/*
 * rebuild.c
 *		Takes stored bytes apart, and prints what putting them together again gives.
 *
 * It reads lines of "salt N", "asc TYPE" or "desc TYPE", which describe a key, and then lines of
 * "key HEX" or "packed HEX".
 */
#include "postgres.h"

#include "common/string.h"

#include "src/encode/compound.h"
#include "src/encode/row_key.h"
#include "test/unit/unit.h"

static Bytes
from_hex(const char *hex)
{
	int length = (int) strlen(hex) / 2;
	uint8 *data = palloc(length);

	for (int i = 0; i < length; i++)
		data[i] = (uint8) strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
	return bytes_make(data, length);
}

static void
rebuild_key(const Layout *layout, Bytes key, StringInfo out)
{
	Bytes *parts = palloc(layout->key_length * sizeof(Bytes));
	Bytes rest;

	EXPECT(row_key_split(layout, key, parts, &rest) == layout->key_length);
	row_key_build(layout, parts, 0, out);
}

static void
rebuild_packed(Bytes value, StringInfo out)
{
	PackedSlot *slots;
	Compound cell;

	EXPECT(packed_open(value, &cell));
	slots = palloc(cell.count * sizeof(PackedSlot));
	for (int i = 0; i < cell.count; i++)
		EXPECT(packed_slot(&cell, i, &slots[i]));
	packed_encode(slots, cell.count, out);
}

void
rebuild_stored_bytes(void)
{
	StringInfo line = makeStringInfo();
	StringInfo out = makeStringInfo();
	Layout layout = {0};

	while (pg_get_line_buf(stdin, line))
	{
		const char *argument = line->data + strcspn(line->data, " ") + 1;

		pg_strip_crlf(line->data);
		resetStringInfo(out);
		if (line->data[0] == 's')
			layout.salt_buckets = (int) strtol(argument, NULL, 10);
		else if (line->data[0] == 'k')
			rebuild_key(&layout, from_hex(argument), out);
		else if (line->data[0] == 'p')
			rebuild_packed(from_hex(argument), out);
		else
			add_key_part(&layout, argument, line->data[0] == 'd');
		for (int i = 0; i < out->len; i++)
			printf(i + 1 < out->len ? "%02x" : "%02x\n", (uint8) out->data[i]);
	}
}
