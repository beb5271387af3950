/*
 * string_test.c
 *		Which stored strings pass a comparison or start with a prefix.
 *
 * Bytes order strings as PostgreSQL does, except for trailing spaces.  A CHAR is stored with
 * spaces that are no part of its value, and char(n) ignores spaces that a VARCHAR does store.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"

#include "src/encode/zero_escape.h"
#include "src/pushdown/value_test.h"

static bool
is_stored_padded(const ValueTest *test)
{
	const ScalarType *stored = test->conversion->stored.scalar;

	return stored->kind == KIND_TEXT && stored->is_padded;
}

static bool
is_blank_padded(const ValueTest *test)
{
	return test->conversion->type == BPCHAROID || test->column_type == BPCHAROID ||
		   test->cast == F_TEXT_BPCHAR;
}

static bool
has_byte_within(Bytes text, uint8 least, uint8 greatest)
{
	for (int i = 0; i < text.len; i++)
	{
		if (text.data[i] >= least && text.data[i] <= greatest)
			return true;
	}
	return false;
}

bool
encoding_sorts_as_utf8(void)
{
	int encoding = GetDatabaseEncoding();

	return encoding == PG_UTF8 || encoding == PG_LATIN1 || encoding == PG_SQL_ASCII;
}

/* Whether values compare with this one in the database's encoding as they do in UTF-8. */
static bool
encoding_keeps_order(const ValueTest *test, Bytes utf8)
{
	return test->operand_type == BYTEAOID || encoding_sorts_as_utf8() ||
		   !has_byte_within(utf8, 0x80, 0xFF);
}

static void
compare_padded(const ValueTest *test, Bytes text, Matches *matches)
{
	int width = test->conversion->stored.length;
	uint8 pad = stored_pad(&test->conversion->stored);

	if (test->kind != TEST_EQUAL && text.len > 0)
		matches_add(matches, true, ABOVE_NULL, text);

	/*
	 * A value that the operand starts with is less than it, or equal.  Its padding can still put
	 * it higher, if the operand ends there or goes on with a space or a control character.
	 */
	for (int length = 0; length <= Min(text.len, width); length++)
	{
		bool is_equal = length == text.len && (length == 0 || text.data[length - 1] != pad);
		Bytes padded;

		if (is_equal ? test->kind == TEST_LESS
					 : test->kind == TEST_EQUAL || (length < text.len && text.data[length] > pad))
			continue;
		padded = bytes_padded(bytes_slice(text, 0, length), width, pad);
		matches_add(matches, true, padded, cut_above(padded));
	}
}

/* What starts with the operand and a space may equal it, or be greater. */
static void
compare_ignoring_spaces(const ValueTest *test, Bytes text, Matches *matches)
{
	Bytes trimmed = bytes_trim_end(text, ' ');

	if (test->kind != TEST_EQUAL && has_byte_within(text, 0, ' ' - 1))
	{
		matches_add(matches, false, ABOVE_NULL, NO_BYTES);
		return;
	}
	if (test->kind != TEST_EQUAL && trimmed.len > 0)
		matches_add(matches, true, ABOVE_NULL, trimmed);
	matches_add(matches, false, trimmed, bytes_padded(trimmed, trimmed.len + 1, ' ' + 1));
}

static void
compare(const ValueTest *test, Bytes text, Matches *matches)
{
	if (test->operand_type == BPCHAROID)
		text = bytes_trim_end(text, ' ');

	if (test->kind == TEST_LESS_OR_EQUAL || (test->kind == TEST_EQUAL) == (text.len == 0))
		matches->empty_passes = true;
	if (test->kind != TEST_EQUAL && !encoding_keeps_order(test, text))
		matches_add(matches, false, ABOVE_NULL, NO_BYTES);
	else if (is_stored_padded(test))
		compare_padded(test, text, matches);
	else if (is_blank_padded(test))
		compare_ignoring_spaces(test, text, matches);
	else if (text.len > 0) /* every value that has bytes is greater than '' */
		matches_add_compared(matches, test->kind, text, cut_above(text));
}

/* A prefix that ends in a space matches a CHAR's padding only as far as char(n) puts that back. */
static void
match_prefix_of_padded(const ValueTest *test, Bytes prefix, Bytes trimmed, bool sure,
					   Matches *matches)
{
	const Conversion *conversion = test->conversion;
	bool sees_padding = test->column_type == BPCHAROID && conversion->type == BPCHAROID;
	Bytes padded =
		bytes_padded(trimmed, conversion->stored.length, stored_pad(&conversion->stored));

	if (trimmed.len > padded.len)
		return;
	matches_add(matches, sure, prefix, padded);
	if (sees_padding && stored_pad(&conversion->stored) == ' ' &&
		prefix.len <= conversion->typmod - VARHDRSZ)
		matches_add(matches, sure, padded, cut_above(padded));
	if (prefix.len < padded.len)
		matches_add(matches, sure, cut_above(padded), bytes_past_prefix(prefix));
}

static void
match_prefix(const ValueTest *test, Bytes prefix, bool sure, Matches *matches)
{
	Bytes trimmed = bytes_trim_end(prefix, ' ');
	Bytes unpadded = bytes_trim_end(prefix, stored_pad(&test->conversion->stored));

	if (prefix.len == 0)
		*(sure ? &matches->empty_passes : &matches->empty_is_doubtful) = true;
	if (unpadded.len < prefix.len && is_stored_padded(test))
		match_prefix_of_padded(test, prefix, unpadded, sure, matches);
	else if (trimmed.len < prefix.len && is_blank_padded(test))
	{
		matches_add(matches, false, trimmed, bytes_past_prefix(trimmed));
		matches->empty_is_doubtful = matches->empty_is_doubtful || trimmed.len == 0;
	}
	else
		matches_add(matches, sure, prefix, bytes_past_prefix(prefix));
}

static void
match_pattern(const ValueTest *test, Bytes pattern, Matches *matches)
{
	StringInfoData prefix;
	int at = 0;

	initStringInfo(&prefix);
	while (at < pattern.len && pattern.data[at] != '%' && pattern.data[at] != '_')
	{
		if (pattern.data[at] == '\\' && at + 1 == pattern.len)
			break; /* PostgreSQL will have its say */
		at += pattern.data[at] == '\\';
		appendStringInfoChar(&prefix, (char) pattern.data[at++]);
	}
	if (at == pattern.len && at > 0 && !is_stored_padded(test) && !is_blank_padded(test))
		matches_add(matches, true, bytes_of_buffer(&prefix), cut_above(bytes_of_buffer(&prefix)));
	else
		match_prefix(test, bytes_of_buffer(&prefix),
					 at < pattern.len &&
						 bytes_trim_end(bytes_slice(pattern, at, pattern.len), '%').len == 0,
					 matches);
}

/*
 * The longest text after a wildcard that every value matching a LIKE must contain, or none.  Sets
 * *decides if containing it is enough.
 */
Bytes
pattern_longest_run(const ValueTest *test, Datum operand, bool *decides)
{
	Bytes longest = NO_BYTES;
	Bytes pattern;
	int from = -1;

	/* The server searches in Java's strings, so both sides must be valid text with no padding. */
	if (test->inverted || test->operand_type == BYTEAOID || is_stored_padded(test) ||
		is_blank_padded(test) || GetDatabaseEncoding() == PG_SQL_ASCII)
		return NO_BYTES;
	pattern = text_to_utf8(bytes_of_varlena(operand));
	if (bytes_find(pattern, 0, '\\') < pattern.len)
		return NO_BYTES;
	for (int at = 0; at <= pattern.len; at++)
	{
		if (at < pattern.len && pattern.data[at] != '%' && pattern.data[at] != '_')
			continue;
		if (from >= 0 && at - from > longest.len)
			longest = bytes_slice(pattern, from, at);
		from = at + 1;
	}
	*decides = longest.len > 0 && pattern.len == longest.len + 2 && pattern.data[0] == '%' &&
			   pattern.data[pattern.len - 1] == '%';
	return bytes_copy(longest);
}

void
match_string(const ValueTest *test, Datum operand, Matches *matches)
{
	Bytes text = test->operand_type == NAMEOID ? bytes_of_string(NameStr(*DatumGetName(operand)))
											   : bytes_of_varlena(operand);

	if (test->operand_type != BYTEAOID)
		text = text_to_utf8(text);
	if (test->conversion->stored.scalar->escapes_zeros)
		text = zeros_escaped(text);
	if (test->kind == TEST_LIKE)
		match_pattern(test, text, matches);
	else if (test->kind == TEST_STARTS_WITH)
		match_prefix(test, text, true, matches);
	else
		compare(test, text, matches);
}
