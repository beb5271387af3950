/*
 * plain_test.c
 *		Which values pass a comparison, in the encodings whose bytes do not sort as their values do.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "src/encode/ordinal.h"
#include "src/encode/written.h"
#include "src/pushdown/value_test.h"

/* So many integers can equal one float, and still be looked up. */
#define MAX_LISTED_INTEGERS 1024

/* NULL, or the reason why written text cannot decide the test. */
const char *
written_test_obstacle(const ValueTest *test)
{
	const Conversion *conversion = test->conversion;
	Oid type = conversion->type;

	/* A filter can tell an integer's usual spelling from the others, and let those through. */
	if (!conversion->stored.one_spelling &&
		(!type_is_integer(type) || conversion->stored.length > 0 || test->kind != TEST_EQUAL))
		return "its text may be spelled in many ways";
	if (test->kind != TEST_EQUAL && !written_sorts_by_value(conversion))
		return "its text does not sort as its values do";
	if (conversion->twin == NULL && ((type != NUMERICOID && type != UUIDOID && type != TIMEOID) ||
									 test->operand_type != type || OidIsValid(test->cast)))
		return "equal values may have different text";
	return NULL;
}

static void
add_between(Matches *matches, Bytes first, Bytes last)
{
	matches_add(matches, true, first, last.len > 0 ? cut_above(last) : last);
}

static Bytes
java_bytes(const ScalarType *type, int64 ordinal)
{
	StringInfoData bytes;

	initStringInfo(&bytes);
	ordinal_encode(type, ordinal, &bytes);
	return bytes_of_buffer(&bytes);
}

/* Negative numbers come after the others, and negative floats in reverse. */
static void
match_java(const ScalarType *type, int64 least, int64 greatest, Matches *matches)
{
	int64 nearest_zero = Min(greatest, -1);

	if (type->kind == KIND_BOOLEAN)
	{
		matches_add(matches, true, least == 0 ? ABOVE_NULL : bytes_of_string("\x01"),
					greatest == 0 ? cut_above(ABOVE_NULL) : NO_BYTES);
		return;
	}
	if (greatest >= 0)
		add_between(matches, java_bytes(type, Max(least, 0)), java_bytes(type, greatest));
	if (least < 0 && type->kind == KIND_FLOAT)
		add_between(matches, java_bytes(type, nearest_zero), java_bytes(type, least));
	else if (least < 0)
		add_between(matches, java_bytes(type, least), java_bytes(type, nearest_zero));

	/* Every NaN is the same to PostgreSQL, and one may have either sign. */
	if (type->kind == KIND_FLOAT && isnan(float_of_ordinal(type, greatest)))
	{
		matches_add(matches, true, java_bytes(type, greatest), java_bytes(type, -1));
		matches_add(matches, true, cut_above(java_bytes(type, ordinal_of_float(type, -INFINITY))),
					NO_BYTES);
	}
}

static Bytes
spelling_of(const Conversion *conversion, int64 ordinal)
{
	return written_spelling(conversion, datum_of_ordinal(conversion->twin, ordinal));
}

static void
match_integers(const Conversion *conversion, int64 least, int64 greatest, Matches *matches)
{
	if (written_sorts_by_value(conversion))
	{
		if (greatest >= 0)
			add_between(matches, spelling_of(conversion, Max(least, 0)),
						spelling_of(conversion, greatest));
		if (least < 0)
			add_between(matches, spelling_of(conversion, Min(greatest, -1)),
						spelling_of(conversion, least));
	}
	else if ((uint64) greatest - (uint64) least > MAX_LISTED_INTEGERS)
		matches_add(matches, false, ABOVE_NULL, NO_BYTES);
	else
		for (int64 i = 0; i <= greatest - least; i++)
			add_between(matches, spelling_of(conversion, least + i),
						spelling_of(conversion, least + i));
}

/* A time that is too long for the column's width still divides those that are not. */
static Bytes
cut_at_time(const Conversion *conversion, int64 ordinal)
{
	Bytes spelling = spelling_of(conversion, ordinal);
	Conversion unpadded = *conversion;

	unpadded.stored.length = 0;
	return spelling.len > 0 ? spelling : spelling_of(&unpadded, ordinal);
}

static void
match_run(const ValueTest *test, int64 least, int64 greatest, Matches *matches)
{
	const Conversion *conversion = test->conversion;
	Bytes first;
	Bytes last;

	if (conversion->twin == NULL)
	{
		match_java(conversion->stored.scalar, least, greatest, matches);
		return;
	}
	if (type_is_integer(conversion->type))
	{
		match_integers(conversion, least, greatest, matches);
		return;
	}

	first = cut_at_time(conversion, least);
	last = cut_at_time(conversion, greatest);
	if (first.len > 0 && (bytes_equal(first, last) || written_sorts_by_value(conversion)))
		add_between(matches,
					least == conversion->twin->min_ordinal && test->kind != TEST_EQUAL ? NO_BYTES
																					   : first,
					last);
	else if (first.len > 0)
		matches_add(matches, false, ABOVE_NULL, NO_BYTES);
}

/* For a run of the ordinals of ordinals_of(test). */
void
match_plain_ordinals(const ValueTest *test, int64 least, int64 greatest, Matches *matches)
{
	Matches all = {CurrentMemoryContext};
	KeyRanges gaps;

	match_run(test, least, greatest, matches);
	if (!test->inverted || test->kind == TEST_EQUAL)
		return;

	/* The bytes that spell no value would be left over from "x >= 7", and widen its range. */
	match_run(test, ordinals_of(test)->min_ordinal, ordinals_of(test)->max_ordinal, &all);
	key_ranges_normalize(&all.sure);
	gaps = key_ranges_complement(&all.sure);
	for (int i = 0; i < gaps.count && all.doubtful.count == 0; i++)
		matches_add(matches, true, gaps.items[i].start, gaps.items[i].stop);
}

/* For an operand of the column's own type. */
void
match_written(const ValueTest *test, Datum operand, Matches *matches)
{
	const Conversion *conversion = test->conversion;
	Bytes spelling;

	if (conversion->type == NUMERICOID && conversion->typmod >= 0)
	{
		Datum rounded = DirectFunctionCall2(numeric_round, operand,
											Int32GetDatum(numeric_scale_of(conversion->typmod)));

		if (!DatumGetBool(DirectFunctionCall2(numeric_eq, operand, rounded)))
			return;
		operand = rounded;
	}
	spelling = written_spelling(conversion, operand);
	if (spelling.len > 0)
		matches_add_compared(matches, test->kind, spelling, cut_above(spelling));
}
