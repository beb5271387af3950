/*
 * bytes.h
 *		A run of bytes owned by someone else, ordered as HBase orders keys.
 */
#ifndef PHX_BYTES_H
#define PHX_BYTES_H

#include "lib/stringinfo.h"

typedef struct Bytes
{
	const uint8 *data; /* may be NULL when len is 0 */
	int len;
} Bytes;

#define NO_BYTES ((Bytes){NULL, 0})

/* What users may put around a word. */
#define SPACES " \t\r\n"

static inline Bytes
bytes_make(const void *data, size_t len)
{
	return (Bytes){(const uint8 *) data, (int) len};
}

static inline Bytes
bytes_of_string(const char *string)
{
	return bytes_make(string, strlen(string));
}

static inline Bytes
bytes_of_buffer(const StringInfoData *buffer)
{
	return bytes_make(buffer->data, buffer->len);
}

static inline Bytes
bytes_slice(Bytes bytes, int from, int to)
{
	return from < to ? bytes_make(bytes.data + from, to - from) : NO_BYTES;
}

static inline int
bytes_compare(Bytes a, Bytes b)
{
	int common = Min(a.len, b.len);
	int order = common > 0 ? memcmp(a.data, b.data, common) : 0;

	return order != 0 ? order : a.len - b.len;
}

static inline bool
bytes_equal(Bytes a, Bytes b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool
bytes_has_prefix(Bytes bytes, Bytes prefix)
{
	return bytes.len >= prefix.len && bytes_equal(bytes_slice(bytes, 0, prefix.len), prefix);
}

/* The position of the first such byte at or after "from", or the length if there is none. */
static inline int
bytes_find(Bytes bytes, int from, uint8 byte)
{
	const uint8 *found =
		from < bytes.len ? memchr(bytes.data + from, byte, bytes.len - from) : NULL;

	return found ? (int) (found - bytes.data) : bytes.len;
}

static inline uint64
read_big_endian(const uint8 *data, int width)
{
	uint64 value = 0;

	for (int i = 0; i < width; i++)
		value = value << 8 | data[i];
	return value;
}

/* A number in as few bytes as it needs, seven bits at a time, as protobuf has it. */
static inline void
append_size(StringInfo out, uint64 size)
{
	for (; size > 0x7F; size >>= 7)
		appendStringInfoCharMacro(out, (char) (size | 0x80));
	appendStringInfoCharMacro(out, (char) size);
}

/* These two check nothing, and are only for bytes that we wrote. */
static inline uint64
take_size(Bytes *in)
{
	uint64 size = 0;
	int used = 0;

	do
		size |= (uint64) (in->data[used] & 0x7F) << (7 * used);
	while (in->data[used++] & 0x80);
	*in = bytes_make(in->data + used, in->len - used);
	return size;
}

static inline Bytes
take_sized(Bytes *in)
{
	int length = (int) take_size(in);

	*in = bytes_make(in->data + length, in->len - length);
	return bytes_make(in->data - length, length);
}

extern int bytes_sort_distinct(Bytes *values, int count);
extern Bytes bytes_copy(Bytes bytes);
extern Bytes *bytes_boxed(Bytes bytes);
extern char *bytes_to_string(Bytes bytes);
extern Bytes bytes_joined(Bytes a, Bytes b);
extern Bytes bytes_padded(Bytes bytes, int len, uint8 fill);
extern Bytes bytes_inverted(Bytes bytes);
extern Bytes bytes_trim_end(Bytes bytes, uint8 fill);
extern Bytes bytes_past_prefix(Bytes prefix);

extern Bytes bytes_escaped(Bytes value);
extern bool bytes_unescape(Bytes escaped, Bytes *value);
extern void append_bytes(StringInfo out, Bytes bytes);
extern void append_sized(StringInfo out, Bytes bytes);
extern void append_big_endian(StringInfo out, uint64 value, int width);
extern void invert_from(StringInfo buffer, int from);
extern char *bytes_to_hex(Bytes bytes);

#endif
