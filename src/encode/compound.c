/*
 * compound.c
 *		Phoenix's arrays and packed cells.  Builds without the server.
 *
 * Both are the data, an offset for each part, and a trailer: where the offsets start, how many
 * there are (negated if they take four bytes, not two) and a version.  An array's short offsets
 * are biased, to reach twice as far; a packed cell negates the offset of an absent slot instead.
 */
#include "postgres.h"

#include "src/encode/compound.h"

#define TRAILER_SIZE 9
#define ARRAY_VERSION 1
#define PACKED_VERSION 3
#define ARRAY_OFFSET_BIAS PG_INT16_MAX
#define ARRAY_END_MARK_SIZE 2

static bool
read_trailer(Bytes bytes, int version, Compound *compound)
{
	const uint8 *trailer;
	int64 offsets_start;
	int64 count;

	if (bytes.len < TRAILER_SIZE || bytes.data[bytes.len - 1] != version)
		return false;
	trailer = bytes.data + bytes.len - TRAILER_SIZE;
	offsets_start = (int64) read_big_endian(trailer, 4);
	count = (int32) read_big_endian(trailer + 4, 4);

	compound->element_width = 0;
	compound->offset_width = count < 0 ? 4 : 2;
	count = count < 0 ? -count : count;
	if (offsets_start + count * compound->offset_width != bytes.len - TRAILER_SIZE)
		return false;
	compound->count = (int) count;
	compound->data = bytes_make(bytes.data, offsets_start);
	compound->offsets = bytes.data + offsets_start;
	return true;
}

static int64
read_offset(const Compound *compound, int index, int bias)
{
	uint64 word = read_big_endian(compound->offsets + (size_t) index * compound->offset_width,
								  compound->offset_width);

	return compound->offset_width == 2 ? (int16) word + bias : (int32) word;
}

static void
append_trailer(const int *offsets, int count, int bias, int version, int start, StringInfo out)
{
	bool wide = count > 0 && abs(offsets[count - 1]) > PG_INT16_MAX + bias;
	int offsets_start = out->len - start;

	for (int i = 0; i < count; i++)
		append_big_endian(out, (uint64) (wide ? offsets[i] : offsets[i] - bias), wide ? 4 : 2);
	append_big_endian(out, offsets_start, 4);
	append_big_endian(out, (uint64) (wide ? -count : count), 4);
	append_big_endian(out, version, 1);
}

/* "element_width" is 0 if the elements vary in width. */
bool
array_open(Bytes bytes, int element_width, Compound *array)
{
	if (element_width > 0)
	{
		*array = (Compound){bytes, bytes.len / element_width, .element_width = element_width};
		return bytes.len % element_width == 0;
	}
	return read_trailer(bytes, ARRAY_VERSION, array) && array->data.len >= ARRAY_END_MARK_SIZE;
}

/* The element is as stored, so inverted in a descending array. */
bool
array_element(const Compound *array, int index, Bytes *element)
{
	int64 end_mark = array->data.len - ARRAY_END_MARK_SIZE;
	int64 start;
	int64 next;

	if (array->element_width > 0)
	{
		*element = bytes_slice(array->data, index * array->element_width,
							   (index + 1) * array->element_width);
		return true;
	}
	start = read_offset(array, index, ARRAY_OFFSET_BIAS);
	next = index + 1 < array->count ? read_offset(array, index + 1, ARRAY_OFFSET_BIAS) : end_mark;
	if (start < 0 || start > next || next > end_mark)
		return false;

	*element = NO_BYTES;
	if (array->data.data[start] == 0x00 || array->data.data[start] == 0xFF)
		return true;
	*element = bytes_slice(array->data, (int) start, (int) next - 1);
	return element->len > 0;
}

static void
append_null_run(int nulls, StringInfo out)
{
	append_big_endian(out, 0, 1);
	for (; nulls >= 255; nulls -= 255)
		append_big_endian(out, 1, 1);
	if (nulls > 0)
		append_big_endian(out, 256 - nulls, 1);
}

/* The elements must be in their stored form already. */
void
array_encode(const Bytes *elements, int count, bool fixed_width, bool descending, StringInfo out)
{
	uint64 terminators = descending ? 0xFFFF : 0;
	int start = out->len;
	int nulls = 0;
	int *offsets;

	if (fixed_width)
	{
		for (int i = 0; i < count; i++)
			append_bytes(out, elements[i]);
		return;
	}
	offsets = palloc(count * sizeof(int));
	for (int i = 0; i < count; i++)
	{
		if (elements[i].len > 0 && nulls > 0)
			append_null_run(nulls, out);
		offsets[i] = out->len - start;
		nulls = elements[i].len > 0 ? 0 : nulls + 1;
		append_bytes(out, elements[i]);
		if (elements[i].len > 0)
			append_big_endian(out, terminators, 1);
	}
	append_big_endian(out, terminators, ARRAY_END_MARK_SIZE);
	append_trailer(offsets, count, ARRAY_OFFSET_BIAS, ARRAY_VERSION, start, out);
	pfree(offsets);
}

/* The version before this one, which Phoenix 4.13 wrote, cannot tell some values from NULL. */
bool
packed_open(Bytes bytes, Compound *cell)
{
	return read_trailer(bytes, PACKED_VERSION, cell);
}

bool
packed_slot(const Compound *cell, int index, PackedSlot *slot)
{
	/* A column that was added after the row was written has no slot. */
	int64 start = index < cell->count ? read_offset(cell, index, 0) : -1;
	int64 next;

	*slot = (PackedSlot){start >= 0, NO_BYTES};
	if (!slot->present)
		return true;
	next = index + 1 < cell->count ? read_offset(cell, index + 1, 0) : cell->data.len;
	next = next < 0 ? -next : next;
	if (start > next || next > cell->data.len)
		return false;
	slot->value = bytes_slice(cell->data, (int) start, (int) next);
	return true;
}

/* Slot 0 must hold something, since an offset of zero has no sign. */
void
packed_encode(const PackedSlot *slots, int count, StringInfo out)
{
	int *offsets = palloc(count * sizeof(int));
	int start = out->len;

	for (int i = 0; i < count; i++)
	{
		offsets[i] = slots[i].present ? out->len - start : start - out->len;
		append_bytes(out, slots[i].value);
	}
	append_trailer(offsets, count, 0, PACKED_VERSION, start, out);
	pfree(offsets);
}
