/*
 * bytes.c
 *		Copying and deriving runs of bytes.
 */
#include "postgres.h"

#include "lib/qunique.h"

#include "src/base/bytes.h"

#define ESCAPE 0x01
#define ESCAPED_VALUE_START 0x02

/* Messages show no more of a value than this. */
#define MAX_HEX_BYTES 64

/* A copy cut or filled to "len" bytes.  A zero follows it, so that text can serve as a string. */
Bytes
bytes_padded(Bytes bytes, int len, uint8 fill)
{
	uint8 *copy = palloc(len + 1);
	int kept = Min(bytes.len, len);

	if (kept > 0)
		memcpy(copy, bytes.data, kept);
	memset(copy + kept, fill, len - kept);
	copy[len] = 0;
	return bytes_make(copy, len);
}

Bytes
bytes_copy(Bytes bytes)
{
	return bytes_padded(bytes, bytes.len, 0);
}

char *
bytes_to_string(Bytes bytes)
{
	return (char *) bytes_copy(bytes).data;
}

Bytes
bytes_inverted(Bytes bytes)
{
	uint8 *copy = palloc(bytes.len);

	for (int i = 0; i < bytes.len; i++)
		copy[i] = ~bytes.data[i];
	return bytes_make(copy, bytes.len);
}

Bytes
bytes_trim_end(Bytes bytes, uint8 fill)
{
	while (bytes.len > 0 && bytes.data[bytes.len - 1] == fill)
		bytes.len--;
	return bytes;
}

/* The least string above all that start with "prefix"; empty if there is none. */
Bytes
bytes_past_prefix(Bytes prefix)
{
	Bytes past = bytes_copy(bytes_trim_end(prefix, 0xFF));

	if (past.len > 0)
		((uint8 *) past.data)[past.len - 1]++;
	return past;
}

void
append_bytes(StringInfo out, Bytes bytes)
{
	if (bytes.len > 0)
		appendBinaryStringInfo(out, (const char *) bytes.data, bytes.len);
}

void
append_sized(StringInfo out, Bytes bytes)
{
	append_size(out, bytes.len);
	append_bytes(out, bytes);
}

void
append_big_endian(StringInfo out, uint64 value, int width)
{
	for (int i = width - 1; i >= 0; i--)
		appendStringInfoCharMacro(out, (char) (value >> (8 * i)));
}

void
invert_from(StringInfo buffer, int from)
{
	for (int i = from; i < buffer->len; i++)
		buffer->data[i] = (char) ~buffer->data[i];
}

/* For messages: the bytes as bytea prints them, cut short if they are many. */
char *
bytes_to_hex(Bytes bytes)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(&out, "\\x");
	for (int i = 0; i < Min(bytes.len, MAX_HEX_BYTES); i++)
		appendStringInfo(&out, "%02x", bytes.data[i]);
	if (bytes.len > MAX_HEX_BYTES)
		appendStringInfoString(&out, "...");
	return out.data;
}

Bytes
bytes_joined(Bytes a, Bytes b)
{
	Bytes joined = bytes_padded(a, a.len + b.len, 0);

	if (b.len > 0)
		memcpy((uint8 *) joined.data + a.len, b.data, b.len);
	return joined;
}

/* For a List.  The bytes themselves are not copied. */
Bytes *
bytes_boxed(Bytes bytes)
{
	Bytes *box = palloc(sizeof(Bytes));

	*box = bytes;
	return box;
}

/* A form that keeps the order, is never empty and has no zero byte. */
Bytes
bytes_escaped(Bytes value)
{
	uint8 *escaped = palloc(1 + 2 * (Size) value.len);
	int length = 0;

	escaped[length++] = ESCAPED_VALUE_START;
	for (int i = 0; i < value.len; i++)
	{
		if (value.data[i] <= ESCAPE)
			escaped[length++] = ESCAPE;
		escaped[length++] = value.data[i] + (value.data[i] <= ESCAPE);
	}
	return bytes_make(escaped, length);
}

/* False if they are not in that form.  There must be some. */
bool
bytes_unescape(Bytes escaped, Bytes *value)
{
	uint8 *bytes = palloc(escaped.len);
	int length = 0;

	for (int i = 1; i < escaped.len; i++)
	{
		bool is_pair = escaped.data[i] == ESCAPE;

		if (is_pair && ++i == escaped.len)
			return false;
		bytes[length++] = escaped.data[i] - is_pair;
	}
	*value = bytes_make(bytes, length);
	return escaped.data[0] == ESCAPED_VALUE_START;
}

static int
compare_values(const void *a, const void *b)
{
	return bytes_compare(*(const Bytes *) a, *(const Bytes *) b);
}

/* Returns how many are left. */
int
bytes_sort_distinct(Bytes *values, int count)
{
	qsort(values, count, sizeof(Bytes), compare_values);
	return (int) qunique(values, count, sizeof(Bytes), compare_values);
}
