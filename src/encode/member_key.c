/*
 * member_key.c
 *		The keys of a table group's children.  Builds without the server.
 */
#include "postgres.h"

#include "src/encode/member_key.h"
#include "src/encode/row_key.h"

/* What follows a zero byte. */
#define END_OF_ROW_KEY 0x00
#define ESCAPED_ZERO 0x01

static void
append_escaped(const Layout *layout, Bytes row_key, StringInfo key)
{
	enlargeStringInfo(key, 2 * row_key.len);
	for (int i = 0; i < row_key.len; i++)
	{
		key->data[key->len++] = (char) row_key.data[i];
		if (row_key.data[i] == 0 && i >= salt_width(layout))
			key->data[key->len++] = ESCAPED_ZERO;
	}
}

/* Reads a row key from any bytes.  Returns the position of the zero that ends it, or else the
 * length. */
static int
take_row_key(const Layout *layout, Bytes key, Bytes *row_key)
{
	int at = bytes_find(key, salt_width(layout), 0);
	int length = at;
	uint8 *copy;

	*row_key = bytes_slice(key, 0, at);
	if (at + 1 >= key.len || key.data[at + 1] != ESCAPED_ZERO)
		return at;
	copy = memcpy(palloc(key.len), key.data, at);
	while (at < key.len &&
		   (key.data[at] != 0 || (at + 1 < key.len && key.data[at + 1] == ESCAPED_ZERO)))
	{
		copy[length++] = key.data[at];
		at += key.data[at] == 0 ? 2 : 1;
	}
	*row_key = bytes_make(copy, length);
	return at;
}

/* It may point into the key. */
MemberPlace
member_place(const Layout *layout, Bytes key)
{
	MemberPlace place = {key};

	if (layout->root)
		place.tail = bytes_slice(key, take_row_key(layout, key, &place.row_key) + 2, key.len);
	return place;
}

void
member_key_append(const Layout *layout, MemberPlace place, StringInfo key)
{
	if (layout->root == NULL)
	{
		append_bytes(key, place.row_key);
		return;
	}
	append_escaped(layout, place.row_key, key);
	append_big_endian(key, END_OF_ROW_KEY, 2);
	append_bytes(key, place.tail);
}

/* A buffer is far larger than most keys. */
static Bytes
take_buffer(StringInfo buffer)
{
	Bytes bytes = bytes_copy(bytes_of_buffer(buffer));

	pfree(buffer->data);
	return bytes;
}

Bytes
member_key(const Layout *layout, MemberPlace place)
{
	StringInfoData key;

	initStringInfo(&key);
	member_key_append(layout, place, &key);
	return take_buffer(&key);
}

/* Where the part that starts here ends, with any separator; past the tail if it is cut short. */
static int
end_of_part(const LayoutColumn *part, Bytes tail, int at)
{
	return part->is_escaped ? bytes_find(tail, at, part->descending ? 0xFF : 0x00) + 1
							: at + stored_width(&part->type);
}

/* The tail of the member's row in one of its ancestors, or in itself. */
Bytes
member_tail_of(const Layout *layout, Bytes tail, const Layout *ancestor)
{
	int at = 0;

	for (int i = 0; i < ancestor->key_length - layout_root(layout)->key_length; i++)
		at = Min(end_of_part(layout->tail->key[i], tail, at), tail.len);
	return bytes_slice(tail, 0, at);
}

/* As row_key_split. */
int
member_key_split(const Layout *layout, Bytes key, Bytes *parts, Bytes *rest)
{
	MemberPlace place = member_place(layout, key);
	int found = row_key_split(layout->root, place.row_key, parts, rest);
	int at = 0;

	if (found < layout->root->key_length || rest->len > 0)
		return found;
	for (; found < layout->key_length; found++)
	{
		const LayoutColumn *part = layout->tail->key[found - layout->root->key_length];
		int end = end_of_part(part, place.tail, at);
		Bytes value = bytes_slice(place.tail, at, Min(end - part->is_escaped, place.tail.len));

		if (end > place.tail.len || value.len == 0 ||
			(part->is_escaped && !bytes_unescape(column_flip(part, value), &value)))
			break;
		parts[found] = part->is_escaped ? column_flip(part, value) : value;
		at = end;
	}
	*rest = bytes_slice(place.tail, at, place.tail.len);
	return found;
}

/* As row_key_build.  No part may be NULL. */
void
member_key_build(const Layout *layout, const Bytes *parts, StringInfo key)
{
	Bytes row_key;

	row_key_build(layout->root, parts, 0, key);
	row_key = bytes_copy(bytes_of_buffer(key));
	resetStringInfo(key);
	member_key_append(layout, (MemberPlace){row_key}, key);
	for (int i = layout->root->key_length; i < layout->key_length; i++)
	{
		const LayoutColumn *part = layout->tail->key[i - layout->root->key_length];

		row_key_append_part(layout->tail, part,
							part->is_escaped
								? column_flip(part, bytes_escaped(column_flip(part, parts[i])))
								: parts[i],
							0, key);
	}
}

/* The bound among a child's keys that stands for this one among row keys. */
Bytes
member_cut(const Layout *layout, Bytes row_key)
{
	StringInfoData cut;

	initStringInfo(&cut);
	append_escaped(layout, row_key, &cut);
	return take_buffer(&cut);
}

/* Both are normalized, here and below. */
KeyRanges
member_ranges(const Layout *layout, const KeyRanges *row_keys)
{
	KeyRanges keys = {0};

	for (int i = 0; i < row_keys->count; i++)
		key_ranges_add(&keys, member_cut(layout, row_keys->items[i].start),
					   member_cut(layout, row_keys->items[i].stop));
	return keys;
}

/* A cut within a row takes in all of it. */
static Bytes
row_bound(const Layout *layout, Bytes cut, bool is_stop)
{
	Bytes row_key;
	int end = take_row_key(layout, cut, &row_key);

	if (end + 1 >= cut.len)
		return row_key;
	if (cut.data[end + 1] != END_OF_ROW_KEY)
		return bytes_padded(row_key, row_key.len + 1, 1);
	return is_stop ? key_successor(row_key) : row_key;
}

/* The rows in which a child may have these keys. */
KeyRanges
member_row_ranges(const Layout *layout, const KeyRanges *keys)
{
	KeyRanges rows = {0};

	for (int i = 0; i < keys->count; i++)
	{
		Bytes stop = row_bound(layout, keys->items[i].stop, true);

		if (stop.len > 0 || keys->items[i].stop.len == 0 || keys->items[i].stop.data[0] != 0)
			key_ranges_add(&rows, row_bound(layout, keys->items[i].start, false), stop);
	}
	key_ranges_normalize(&rows);
	return rows;
}
