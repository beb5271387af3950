/*
 * number_test.c
 *		Which stored numbers, times and truth values pass a comparison.
 *
 * For the fixed-width types we search the ordinals with PostgreSQL's own comparison function.  So
 * whatever it does about mixed types, overflow, rounding, NaN or time zones, we do too.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "src/encode/decimal.h"
#include "src/encode/ordinal.h"
#include "src/pushdown/value_test.h"

/* Whether a cast never fails, and never puts two values in the opposite order. */
bool
cast_keeps_order(Oid function)
{
	static const Oid casts[] = {
		F_INT4_INT2,	F_INT8_INT2,   F_INT8_INT4,		F_NUMERIC_INT2,	  F_NUMERIC_INT4,
		F_NUMERIC_INT8, F_FLOAT4_INT2, F_FLOAT4_INT4,	F_FLOAT4_INT8,	  F_FLOAT8_INT2,
		F_FLOAT8_INT4,	F_FLOAT8_INT8, F_FLOAT8_FLOAT4, F_FLOAT8_NUMERIC, F_FLOAT4_NUMERIC,
	};

	for (int i = 0; i < lengthof(casts); i++)
	{
		if (casts[i] == function)
			return true;
	}
	return false;
}

static double
approximate(Oid type, Datum value)
{
	switch (type)
	{
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case NUMERICOID:
			return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
		case DATEOID:
			return (double) DatumGetDateADT(value) * USECS_PER_DAY + (double) EPOCH_GAP_MICROS;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return (double) DatumGetTimestamp(value) + (double) EPOCH_GAP_MICROS;
		default:
			return 0;
	}
}

/* Where to start the search.  A bad guess costs only time. */
static int64
guess_ordinal(const ValueTest *test, Datum operand)
{
	const ScalarType *stored = ordinals_of(test)->stored.scalar;
	double value;

	if (stored->kind == KIND_INTEGER && type_is_integer(test->operand_type))
		return integer_of_datum(test->operand_type, operand);
	value = type_is_integer(test->operand_type)
				? (double) integer_of_datum(test->operand_type, operand)
				: approximate(test->operand_type, operand);
	if (stored->kind == KIND_FLOAT)
		return ordinal_of_float(stored, value);
	if (stored->kind == KIND_MILLIS)
		value /= 1000;
	return !isnan(value) && FLOAT8_FITS_IN_INT64(value) ? (int64) value : 0;
}

static int
compare_ordinal(ValueTest *test, int64 ordinal, Datum operand)
{
	Datum value = datum_of_ordinal(ordinals_of(test), ordinal);

	if (OidIsValid(test->cast))
		value = FunctionCall1(&test->cast_function, value);
	return DatumGetInt32(FunctionCall2(&test->compare_function, value, operand));
}

/*
 * Finds the least ordinal that compares at least as "order" with the operand, or returns false.
 * It moves away from the guess in *ordinal by doubling steps, and then bisects.
 */
static bool
find_first(ValueTest *test, Datum operand, int order, int64 *ordinal)
{
	int64 low = ordinals_of(test)->min_ordinal;
	int64 high = ordinals_of(test)->max_ordinal;
	int64 probe = *ordinal;
	int64 step = 1;

	if (compare_ordinal(test, high, operand) < order)
		return false;
	while (low < high)
	{
		bool reached;

		if (probe < low || probe >= high)
			probe = low + (int64) (((uint64) high - (uint64) low) / 2);
		reached = compare_ordinal(test, probe, operand) >= order;
		if (reached)
			high = probe;
		else
			low = probe + 1;
		if (pg_add_s64_overflow(probe, reached ? -step : step, &probe))
			probe = high;
		step = Min(step, PG_INT64_MAX / 2) * 2;
	}
	*ordinal = low;
	return true;
}

/* The cut just below or just above all the stored values that read as this ordinal. */
static Bytes
cut_at(const ScalarType *stored, int64 ordinal, bool above)
{
	StringInfoData cut;

	initStringInfo(&cut);
	if (stored->kind == KIND_TIMESTAMP)
		timestamp_encode(stored, ordinal, above ? NANOS_PER_MICRO / 2 - 1 : -NANOS_PER_MICRO / 2,
						 &cut);
	else
		ordinal_encode(stored, ordinal, &cut);

	/* A cell may hold a TIMESTAMP with no nanoseconds, which must not fall below the cut. */
	if (stored->kind == KIND_TIMESTAMP && !above &&
		bytes_trim_end(bytes_of_buffer(&cut), 0).len <= sizeof(int64))
		cut.len = sizeof(int64);
	return bytes_make(cut.data, cut.len + above);
}

/*
 * A timestamp in the hour that a clock skips is read as one in the next, so near there it does not
 * sort as the instant that it stands for.  Returns how far that reaches, in microseconds.
 */
static int64
disorder_near(const ValueTest *test, Datum operand)
{
	pg_time_t instant;
	pg_time_t day_before;
	pg_time_t change;
	long before;
	long after;
	int is_dst[2];

	if (test->column_type != TIMESTAMPOID || test->operand_type != TIMESTAMPTZOID ||
		TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(operand)))
		return 0;
	instant = timestamptz_to_time_t(DatumGetTimestampTz(operand));
	day_before = instant - SECS_PER_DAY - 1;
	if (pg_next_dst_boundary(&day_before, &before, &is_dst[0], &change, &after, &is_dst[1],
							 session_timezone) != 1 ||
		after <= before || instant < change - 1 || instant > change + (after - before) + 1)
		return 0;
	return 2 * (after - before) * USECS_PER_SEC;
}

/* For bytes that rise with the ordinals. */
static void
match_in_order(ValueTest *test, Datum operand, Matches *matches)
{
	const Conversion *conversion = test->conversion;
	const ScalarType *stored = conversion->stored.scalar;
	int64 disorder = disorder_near(test, operand) / (stored->kind == KIND_MILLIS ? 1000 : 1);
	int64 first = guess_ordinal(test, operand);
	bool has_first = find_first(test, operand, 0, &first);
	int64 beyond = first;
	bool has_beyond = has_first && find_first(test, operand, 1, &beyond);
	bool all_greater = has_beyond && beyond == conversion->min_ordinal;
	Bytes low =
		has_first ? cut_at(stored, first, false) : cut_at(stored, conversion->max_ordinal, true);
	Bytes high =
		all_greater ? low : cut_at(stored, has_beyond ? beyond - 1 : conversion->max_ordinal, true);
	int64 stored_min;
	int64 stored_max;

	matches_add_compared(matches, test->kind, low, high);
	if (disorder > 0 && has_beyond)
		matches_add(matches, false,
					cut_at(stored, Max(first - disorder, conversion->min_ordinal), false),
					cut_at(stored, beyond + disorder, true));

	/* Values that the declared type cannot hold must raise their error, not vanish. */
	ordinal_limits(stored, &stored_min, &stored_max);
	if (!has_first && conversion->max_ordinal < stored_max)
		matches_add(matches, false, low, NO_BYTES);
	if (all_greater && conversion->min_ordinal > stored_min)
		matches_add(matches, false, ABOVE_NULL, low);
}

static void
match_out_of_order(ValueTest *test, Datum operand, Matches *matches)
{
	int64 least = ordinals_of(test)->min_ordinal;
	int64 beyond = guess_ordinal(test, operand);
	bool has_beyond = find_first(test, operand, 0, &beyond);

	if (disorder_near(test, operand) > 0)
	{
		matches_add(matches, false, ABOVE_NULL, NO_BYTES);
		return;
	}
	if (test->kind == TEST_EQUAL && !has_beyond)
		return;
	if (test->kind == TEST_EQUAL)
		least = beyond;
	if (test->kind != TEST_LESS)
		has_beyond = has_beyond && find_first(test, operand, 1, &beyond);
	if (!has_beyond || beyond > least)
		match_plain_ordinals(test, least, has_beyond ? beyond - 1 : ordinals_of(test)->max_ordinal,
							 matches);
}

void
match_ordinal(ValueTest *test, Datum operand, Matches *matches)
{
	if (test->conversion->stored.scalar->is_plain)
		match_out_of_order(test, operand, matches);
	else
		match_in_order(test, operand, matches);
}

void
match_decimal(const ValueTest *test, Datum operand, Matches *matches)
{
	const char *text = number_to_text(test->operand_type, operand);
	bool negative = text[0] == '-';
	bool finite = text[negative] <= '9';
	Decimal decimal = {0};
	bool exact = finite && decimal_from_text(text, &decimal);
	StringInfoData stored;
	Bytes cut;

	/* NaN is above all numbers. */
	if (!finite || decimal.exponent > DECIMAL_MAX_EXPONENT + 1)
	{
		if (!negative && test->kind != TEST_EQUAL)
			matches_add(matches, true, ABOVE_NULL, NO_BYTES);
		return;
	}
	if (decimal.exponent < DECIMAL_MIN_EXPONENT - 1)
	{
		decimal = (Decimal){0};
		exact = false;
	}

	/* An operand that was cut toward zero lies just beyond what is left of it. */
	initStringInfo(&stored);
	decimal_encode(&decimal, &stored);
	cut = bytes_of_buffer(&stored);
	matches_add_compared(matches, test->kind, exact || negative ? cut : cut_above(cut),
						 exact || !negative ? cut_above(cut) : cut);
}
