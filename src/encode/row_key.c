/*
 * row_key.c
 *		Taking row keys apart and putting them together.  Builds without the server.
 *
 * By Phoenix's rules, a part of varying width ends in a separator: 00, or FF if it descends and is
 * not NULL.  A key drops its trailing NULL parts and any 00 separators that this leaves at its end.
 * A part that escapes its zeros has a second byte in its separator: 00 01, or FF FE.
 * A delimited key has its own separator between all parts, and none is NULL.  In a co-located
 * index, a part of fixed width that may be NULL follows a byte: 01, or 00 if it is left out.
 */
#include "postgres.h"

#include "src/encode/member_key.h"
#include "src/encode/row_key.h"

static uint8
separator_after(const Layout *layout, const LayoutColumn *part)
{
	return part->descending && !layout->ascending_separators ? 0xFF : 0x00;
}

/* The whole separator that starts with this byte, which is 00 or FF. */
Bytes
key_part_separator(const LayoutColumn *part, uint8 first)
{
	static const uint8 forms[2][2] = {{0x00, 0x01}, {0xFF, 0xFE}};

	return bytes_make(forms[first != 0x00], part->type.scalar->escapes_zeros ? 2 : 1);
}

/* The position of the first at or after "from", or the length if there is none. */
static int
find_separator(Bytes separator, Bytes key, int from)
{
	while ((from = bytes_find(key, from, separator.data[0])) < key.len &&
		   !bytes_has_prefix(bytes_slice(key, from, key.len), separator))
		from++;
	return from;
}

/* Whether the keys that agree up to this part are sorted by its values, one way or the other. */
bool
key_part_is_ordered(const Layout *layout, const LayoutColumn *part)
{
	return stored_width(&part->type) > 0 || !part->descending || !layout->ascending_separators;
}

/*
 * Whether the part always has some bytes.  A row key is never empty, and Phoenix enforces NOT NULL
 * on the rows that it writes.
 */
bool
key_part_is_never_null(const Layout *layout, int position)
{
	const LayoutColumn *part = layout->key[position];

	if (layout->root)
		return !part->type.holds_empty;
	if (part->has_null_flag)
		return false;
	if (layout->is_delimited || (layout->is_plain && stored_width(&part->type) > 0))
		return !part->type.holds_empty;
	return position == 0 && (stored_width(&part->type) > 0 || layout->key_length == 1 ||
							 (part->not_null && layout_is_native(layout)));
}

static bool
has_separator_at(const Layout *layout, Bytes key, int at)
{
	return bytes_has_prefix(bytes_slice(key, at, key.len), layout->key_separator);
}

/* Whether a value would end too soon in a delimited key, perhaps within the separator after it. */
bool
key_part_holds_separator(const Layout *layout, const LayoutColumn *part, Bytes stored)
{
	if (layout->key_separator.len == 0 || stored_width(&part->type) > 0 || layout->key_length == 1)
		return false;
	return find_separator(layout->key_separator,
						  key_part_is_last(layout, part)
							  ? stored
							  : bytes_joined(stored, layout->key_separator),
						  0) < stored.len;
}

/* The last part, if its width varies, takes all that is left. */
static int
split_delimited(const Layout *layout, Bytes key, Bytes *parts, Bytes *rest)
{
	int at = salt_width(layout);
	int found;

	for (found = 0; found < layout->key_length; found++)
	{
		bool is_last = found == layout->key_length - 1;
		int width = stored_width(&layout->key[found]->type);
		int end = width > 0 ? at + width
				  : is_last ? key.len
							: find_separator(layout->key_separator, key, at);

		if (end > key.len || (!is_last && !has_separator_at(layout, key, end)))
			break;
		parts[found] = bytes_slice(key, at, end);
		at = is_last ? end : end + layout->key_separator.len;
	}
	*rest = bytes_slice(key, at, key.len);
	return found;
}

/*
 * Sets "parts" to each part's bytes as stored, empty for NULL, and *rest to what follows them.
 * Returns how many parts it found: fewer than all if the key ends in the middle of one.
 */
int
row_key_split(const Layout *layout, Bytes key, Bytes *parts, Bytes *rest)
{
	int at = salt_width(layout);
	int found;

	if (layout->root)
		return member_key_split(layout, key, parts, rest);
	if (layout->is_delimited)
		return split_delimited(layout, key, parts, rest);
	for (found = 0; found < layout->key_length; found++)
	{
		const LayoutColumn *part = layout->key[found];
		uint8 separator = separator_after(layout, part);
		int width = stored_width(&part->type);
		int end;

		if (at >= key.len || (part->has_null_flag && key.data[at++] == 0))
			end = at;
		else if (width > 0)
		{
			if (width > key.len - at)
				break;
			end = at + width;
		}
		else if (part->type.scalar->escapes_zeros)
			end = find_separator(key_part_separator(part, separator), key, at);
		else if (key_part_is_last(layout, part))
			end = key.len - (separator == 0xFF && key.data[key.len - 1] == 0xFF);
		else
			end = key.data[at] == 0x00 ? at : bytes_find(key, at, separator);

		parts[found] = bytes_slice(key, at, end);
		at = width > 0 ? end : end + key_part_separator(part, separator).len;
	}
	*rest = bytes_slice(key, at, key.len);
	return found;
}

/*
 * Appends a part and its separator.  "shortest" is the length that the key would have if the
 * parts from this one on were all NULL; the result is the same for the next part.
 */
int
row_key_append_part(const Layout *layout, const LayoutColumn *part, Bytes stored, int shortest,
					StringInfo key)
{
	uint8 separator = stored.len > 0 ? separator_after(layout, part) : 0x00;

	if (part->has_null_flag)
		append_big_endian(key, stored.len > 0, 1);
	append_bytes(key, stored);
	if (layout->is_delimited)
	{
		append_bytes(key, key_part_is_last(layout, part) ? NO_BYTES : layout->key_separator);
		return key->len;
	}
	if (stored.len > 0)
		shortest = key->len;
	if (stored_width(&part->type) > 0 || (separator == 0x00 && key_part_is_last(layout, part)))
		return shortest;
	append_bytes(key, key_part_separator(part, separator));
	return separator == 0x00 ? shortest : key->len;
}

uint8
row_key_salt(const Layout *layout, Bytes unsalted)
{
	uint32 hash = 1;

	/* Java's arithmetic: signed bytes, and a remainder with the sign of the dividend. */
	for (int i = 0; i < unsalted.len; i++)
		hash = 31 * hash + (uint32) (int8) unsalted.data[i];
	return (uint8) abs((int32) hash % layout->salt_buckets);
}

/*
 * Replaces "key" by the key with these parts, which are as stored.  The first "kept" parts have
 * separators between them even if they are NULL.
 */
void
row_key_build(const Layout *layout, const Bytes *parts, int kept, StringInfo key)
{
	int shortest = salt_width(layout);

	if (layout->root)
	{
		member_key_build(layout, parts, key);
		return;
	}
	resetStringInfo(key);
	append_big_endian(key, 0, salt_width(layout));
	for (int i = 0; i < layout->key_length; i++)
		shortest = row_key_append_part(layout, layout->key[i], parts[i],
									   i < kept ? key->len : shortest, key);
	key->len = shortest;
	if (layout->salt_buckets > 0)
		key->data[0] = (char) row_key_salt(layout, bytes_slice(bytes_of_buffer(key), 1, key->len));
}
