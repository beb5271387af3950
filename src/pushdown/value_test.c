/*
 * value_test.c
 *		Which stored values pass a comparison: what all types have in common.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "src/base/compat.h"
#include "src/encode/ordinal.h"
#include "src/pushdown/value_test.h"

#define UNORDERED_TYPE "its type does not sort as the stored bytes do"

bool
collation_sorts_by_bytes(Oid collation)
{
	const char *locale;

	if (compat_collation_is_c(collation))
		return true;

		/* glibc's C.UTF-8 has followed the code points exactly since 2.35. */
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
	locale = compat_libc_locale(collation);
#else
	locale = NULL;
#endif
	return locale &&
		   (pg_strcasecmp(locale, "C.UTF-8") == 0 || pg_strcasecmp(locale, "C.utf8") == 0);
}

static const char *
prepare_ordinal(ValueTest *test)
{
	Oid family = lookup_type_cache(test->column_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	Oid compare = get_opfamily_proc(family, test->column_type, test->operand_type, BTORDER_PROC);
	Oid own_type = OidIsValid(test->cast) ? get_func_rettype(test->cast) : test->conversion->type;

	/* A cast that changes no bytes, as from integer to oid, may still change the order. */
	if (test->column_type != own_type || own_type == TIMEOID || !OidIsValid(compare))
		return UNORDERED_TYPE;
	fmgr_info(compare, &test->compare_function);
	if (OidIsValid(test->cast))
		fmgr_info(test->cast, &test->cast_function);
	return NULL;
}

static const char *
prepare_string(const ValueTest *test)
{
	if (test->conversion->type == BYTEAOID && test->operand_type == BYTEAOID)
		return NULL;
	if (test->operand_type == ANYENUMOID && test->kind == TEST_EQUAL &&
		!test->conversion->stored.scalar->is_padded)
		return NULL;
	if (!type_is_text(test->conversion->type) ||
		(!type_is_text(test->operand_type) && test->operand_type != NAMEOID))
		return UNORDERED_TYPE;
	if (test->column_type == BPCHAROID && test->conversion->type != BPCHAROID &&
		test->conversion->stored.scalar->is_padded && stored_pad(&test->conversion->stored) != ' ')
		return UNORDERED_TYPE;
	if (!OidIsValid(test->collation) || !get_collation_isdeterministic(test->collation))
		return "its collation is not deterministic";
	if ((test->kind == TEST_LESS || test->kind == TEST_LESS_OR_EQUAL) &&
		!collation_sorts_by_bytes(test->collation))
		return "its collation does not sort by bytes, as COLLATE \"C\" does";
	return NULL;
}

/* Returns NULL, or the reason why stored bytes cannot decide the test. */
const char *
value_test_prepare(ValueTest *test)
{
	const StoredType *stored = &test->conversion->stored;

	if (stored->is_array || stored->scalar->kind == KIND_BIG_DECIMAL)
		return UNORDERED_TYPE;
	if (stored->scalar->kind == KIND_WRITTEN &&
		(written_test_obstacle(test) || !test->conversion->twin))
		return written_test_obstacle(test);
	if (kind_has_ordinal(ordinals_of(test)->stored.scalar->kind))
		return prepare_ordinal(test);
	if (stored->scalar->kind != KIND_DECIMAL)
		return prepare_string(test);
	if (test->column_type == OIDOID)
		return UNORDERED_TYPE;
	if (test->operand_type != NUMERICOID && !type_is_integer(test->operand_type))
		return "a DECIMAL is compared with a floating-point number";
	return NULL;
}

Bytes
cut_above(Bytes value)
{
	return bytes_padded(value, value.len + 1, 0);
}

/* Copies the cuts.  An empty "from" is the least value but NULL, and an empty "to" is no end. */
void
matches_add(Matches *matches, bool sure, Bytes from, Bytes to)
{
	MemoryContext caller = MemoryContextSwitchTo(matches->context);
	KeyRanges *ranges = sure ? &matches->sure : &matches->doubtful;

	if (key_range_is_one_key((KeyRange){from, to}))
		key_ranges_add_key(ranges, from);
	else
		key_ranges_add(ranges, from.len > 0 ? bytes_copy(from) : ABOVE_NULL, bytes_copy(to));
	MemoryContextSwitchTo(caller);
}

/* For an operand that equals the values between two cuts, neither of them empty. */
void
matches_add_compared(Matches *matches, TestKind kind, Bytes least, Bytes beyond)
{
	matches_add(matches, true, kind == TEST_EQUAL ? least : ABOVE_NULL,
				kind == TEST_LESS ? least : beyond);
}

/* Adds the values that pass for an operand that is not NULL, as if the test were not inverted. */
void
value_test_match(ValueTest *test, Datum operand, Matches *matches)
{
	TypeKind kind = ordinals_of(test)->stored.scalar->kind;

	if (kind_has_ordinal(kind))
		match_ordinal(test, operand, matches);
	else if (kind == KIND_WRITTEN)
		match_written(test, operand, matches);
	else if (kind == KIND_DECIMAL)
		match_decimal(test, operand, matches);
	else if (test->operand_type == ANYENUMOID)
		match_string(test,
					 CStringGetTextDatum(DatumGetCString(DirectFunctionCall1(enum_out, operand))),
					 matches);
	else
		match_string(test, operand, matches);
}

/* Seen in ascending form, the descending BOOLEAN that Phoenix's codec writes is FE or FF. */
static KeyRanges
spell_booleans(const KeyRanges *values, bool descending)
{
	static const uint8 spellings[2][2] = {{0x00, 0xFE}, {0x01, 0xFF}};
	KeyRanges spelled = {0};

	for (int truth = 0; truth <= 1; truth++)
	{
		Bytes usual = bytes_make(&spellings[truth][0], 1);

		if (!key_ranges_contain(values, usual))
			continue;
		if (truth && !descending)
			key_ranges_add(&spelled, usual, NO_BYTES);
		else
			key_ranges_add_key(&spelled, usual);
		if (descending)
			key_ranges_add_key(&spelled, bytes_make(&spellings[truth][1], 1));
	}
	return spelled;
}

/* An unsigned -0 sorts after all other values, yet equals 0. */
static KeyRanges
spell_unsigned_floats(const KeyRanges *values, int width)
{
	Bytes zero = bytes_padded(NO_BYTES, width, 0);
	Bytes negative_zero = bytes_padded(bytes_of_string("\x80"), width, 0);
	KeyRanges spelled = {0};

	for (int i = 0; i < values->count; i++)
		key_ranges_add(&spelled, values->items[i].start,
					   earlier_stop(values->items[i].stop, negative_zero));
	if (key_ranges_contain(values, zero))
		key_ranges_add_key(&spelled, negative_zero);
	return spelled;
}

/* The normalized values that may pass.  They all do if none was doubtful. */
KeyRanges
value_test_finish(const ValueTest *test, Matches *matches)
{
	const ScalarType *stored = test->conversion->stored.scalar;
	KeyRanges values = matches->sure;

	if (test->inverted)
	{
		key_ranges_add(&values, NO_BYTES, ABOVE_NULL);
		key_ranges_normalize(&values);
		matches->sure = values;
		values = key_ranges_complement(&matches->sure);
		pfree(matches->sure.items);
	}
	for (int i = 0; i < matches->doubtful.count; i++)
		key_ranges_add(&values, matches->doubtful.items[i].start, matches->doubtful.items[i].stop);
	if (test->conversion->holds_empty &&
		(matches->empty_passes != test->inverted || matches->empty_is_doubtful))
		key_ranges_add(&values, NO_BYTES, ABOVE_NULL);
	key_ranges_normalize(&values);

	if (stored->kind == KIND_BOOLEAN && !stored->is_plain)
		values = spell_booleans(&values, test->conversion->descending);
	else if (stored->kind == KIND_FLOAT && stored->is_unsigned)
		values = spell_unsigned_floats(&values, stored->width);
	else
		return values;
	key_ranges_normalize(&values);
	return values;
}
