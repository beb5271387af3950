/*
 * zero_escape.c
 *		The bytes of a VARBINARY_ENCODED, in ascending form.
 *
 * An FF follows each 00.  That keeps both the order of values and their prefixes, so conditions
 * work on the stored bytes.
 */
#include "postgres.h"

#include "src/encode/zero_escape.h"

Bytes
zeros_escaped(Bytes value)
{
	uint8 *stored = palloc(2 * (Size) value.len);
	int length = 0;

	for (int i = 0; i < value.len; i++)
	{
		stored[length++] = value.data[i];
		if (value.data[i] == 0x00)
			stored[length++] = 0xFF;
	}
	return bytes_make(stored, length);
}

/* False if a 00 lacks its FF. */
bool
zeros_unescape(Bytes stored, Bytes *value)
{
	uint8 *bytes = palloc(stored.len);
	int length = 0;

	for (int i = 0; i < stored.len; i++)
	{
		bytes[length++] = stored.data[i];
		if (stored.data[i] != 0x00)
			continue;
		if (++i == stored.len || stored.data[i] != 0xFF)
			return false;
	}
	*value = bytes_make(bytes, length);
	return true;
}
