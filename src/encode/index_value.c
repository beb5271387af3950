/*
 * index_value.c
 *		A column's values as the key of an index has them.
 *
 * Phoenix's key has no room for a NULL of fixed width.  So a nullable number, time or truth value
 * becomes a DECIMAL there, with times in milliseconds.  Other values keep their bytes.
 *
 * In a co-located index, a value of varying width is escaped so that it has some bytes and no zero.
 * That keeps its order.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "utils/builtins.h"

#include "src/encode/decimal.h"
#include "src/encode/index_value.h"
#include "src/encode/ordinal.h"

#define NANO_DIGITS 6

/* Beyond these, the exponent of a DECIMAL overflows and the entry lies anywhere in the index. */
#define LEAST_SAFE_FLOAT 1e-120
#define GREATEST_SAFE_FLOAT 1e120

static bool
is_converted(const LayoutColumn *part)
{
	return part->type.scalar->kind == KIND_DECIMAL &&
		   part->source->type.scalar->kind != KIND_DECIMAL && !part->is_recoded;
}

/* A float is not: -0 loses its sign, and the digits of the rest depend on the release of Java. */
bool
index_part_is_exact(const LayoutColumn *part)
{
	return !is_converted(part) || part->source->type.scalar->kind != KIND_FLOAT;
}

static bool
float_is_safe(double value)
{
	return fabs(value) >= LEAST_SAFE_FLOAT && fabs(value) <= GREATEST_SAFE_FLOAT;
}

static Bytes
decimal_of_text(const char *text)
{
	StringInfoData out;
	Decimal decimal;

	decimal_from_text(text, &decimal);
	initStringInfo(&out);
	decimal_encode(&decimal, &out);
	return bytes_of_buffer(&out);
}

static Bytes
decimal_of_float(double value)
{
	Datum number =
		DirectFunctionCall3(numeric_in, CStringGetDatum(double_to_shortest_decimal(value)),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	return decimal_of_text(DatumGetCString(DirectFunctionCall1(numeric_out, number)));
}

/* The type of the whole milliseconds in a TIMESTAMP, or else the type itself. */
static ScalarType
whole_part_type(const LayoutColumn *part)
{
	ScalarType type = *part->source->type.scalar;

	if (type.kind == KIND_TIMESTAMP)
	{
		type.kind = KIND_MILLIS;
		type.width = MILLIS_WIDTH;
	}
	return type;
}

/* For an exact part.  Empty if the bytes are no value of the column's type. */
Bytes
index_part_encode(const LayoutColumn *part, Bytes value)
{
	ScalarType type = whole_part_type(part);
	int64 whole;
	int nanos = 0;

	if (!is_converted(part))
		return part->is_escaped && value.len > 0 ? bytes_escaped(value) : value;
	if (value.len < type.width ||
		!ordinal_decode(&type, bytes_slice(value, 0, type.width), false, &whole))
		return NO_BYTES;
	if (value.len == type.width + sizeof(int32))
		nanos = (int) (read_big_endian(value.data + type.width, sizeof(int32)) % NANOS_PER_MILLI);
	if (whole >= 0 || nanos == 0)
		return decimal_of_text(psprintf(INT64_FORMAT ".%06d", whole, nanos));
	return decimal_of_text(
		psprintf("-" INT64_FORMAT ".%06d", -(whole + 1), NANOS_PER_MILLI - nanos));
}

/* For an exact part.  False if the index's bytes are malformed. */
bool
index_part_decode(const LayoutColumn *part, Bytes indexed, Bytes *value)
{
	ScalarType type = whole_part_type(part);
	StringInfoData out;
	Decimal decimal;
	int64 whole;
	int64 min;
	int64 max;
	int nanos = 0;

	*value = indexed;
	if (part->is_escaped && indexed.len > 0)
		return bytes_unescape(indexed, value);
	if (!is_converted(part) || indexed.len == 0)
		return true;
	if (!decimal_decode(indexed, false, &decimal))
		return false;
	if (!decimal_to_scaled(&decimal, 0, &whole))
	{
		char *fraction;

		if (part->source->type.scalar->kind != KIND_TIMESTAMP ||
			decimal_fraction_digits(&decimal) > NANO_DIGITS ||
			decimal_integer_digits(&decimal) > 18)
			return false;
		whole = strtoll(decimal_to_text(&decimal), &fraction, 10) - decimal.negative;
		nanos = (int) lround(strtod(fraction, NULL) * NANOS_PER_MILLI);
		nanos = decimal.negative ? NANOS_PER_MILLI - nanos : nanos;
	}
	ordinal_limits(&type, &min, &max);
	initStringInfo(&out);
	ordinal_encode(&type, whole, &out);
	if (part->source->type.scalar->kind == KIND_TIMESTAMP)
		append_big_endian(&out, nanos, sizeof(int32));
	*value = bytes_of_buffer(&out);
	return whole >= min && whole <= max;
}

/* Whether the index would have these bytes for the value. */
bool
index_part_holds(const LayoutColumn *part, Bytes indexed, Bytes value)
{
	const ScalarType *type = part->source->type.scalar;
	Decimal decimal;
	int64 ordinal;
	double number;

	if (index_part_is_exact(part) || value.len == 0)
		return bytes_equal(indexed, index_part_encode(part, value));
	if (!ordinal_decode(type, value, false, &ordinal))
		return false;
	number = float_of_ordinal(type, ordinal);
	if (number != 0 && !float_is_safe(number))
		return indexed.len > 0;
	return indexed.len > 0 && decimal_decode(indexed, false, &decimal) &&
		   strtod(decimal_to_text(&decimal), NULL) == number;
}

/* The value that a cut lies just below, or just above if the cut is longer than that. */
static Bytes
value_at_cut(const LayoutColumn *part, Bytes cut)
{
	int width = stored_width(&part->source->type);

	return cut.len < width ? bytes_padded(cut, width, 0) : bytes_slice(cut, 0, width);
}

static Bytes
convert_cut(const LayoutColumn *part, Bytes cut, Bytes otherwise)
{
	Bytes indexed = index_part_encode(part, value_at_cut(part, cut));

	if (indexed.len == 0)
		return otherwise;
	return cut.len > stored_width(&part->source->type) ? key_successor(indexed) : indexed;
}

/* From the floats next to the range's ends, whose digits lie beyond any that Java may choose. */
static KeyRange
convert_float_range(const LayoutColumn *part, KeyRange range)
{
	const ScalarType *type = part->source->type.scalar;
	KeyRange all = {ABOVE_NULL, NO_BYTES};
	bool is_short = type->width == sizeof(float);
	int64 least = ordinal_of_float(type, -INFINITY);
	int64 greatest = ordinal_of_float(type, INFINITY);
	int64 first;
	int64 last;
	double low;
	double high;

	if (!ordinal_decode(type, value_at_cut(part, range.start), false, &first))
		first = least;
	if (range.stop.len == 0 || !ordinal_decode(type, value_at_cut(part, range.stop), false, &last))
		last = greatest;

	/* In an unsigned type, the bytes of -0 come after all others. */
	if (type->is_unsigned && last == -1 && first != -1)
		last = greatest;
	if (first >= -1 && first <= 0 && last >= -1 && last <= 0)
		return (KeyRange){decimal_of_text("0"), key_successor(decimal_of_text("0"))};

	low = float_of_ordinal(type, Min(Max(first, least + 1), greatest) - 1);
	high = float_of_ordinal(type, Min(last, greatest - 1) + 1);
	if (!is_short && !(float_is_safe(low) && float_is_safe(high) && (low < 0) == (high < 0)))
		return all;
	return (KeyRange){isinf(low) ? all.start : decimal_of_float(low),
					  isinf(high) ? all.stop : decimal_of_float(high)};
}

static Bytes
escape_cut(Bytes cut)
{
	return cut.len > 0 && cut.data[cut.len - 1] == 0
			   ? key_successor(bytes_escaped(bytes_slice(cut, 0, cut.len - 1)))
			   : bytes_escaped(cut);
}

/* Among the stored bytes, the empty value is where NULL is. */
static KeyRanges
escape_ranges(const LayoutColumn *part, const KeyRanges *values)
{
	KeyRanges escaped = {0};

	for (int i = 0; i < values->count; i++)
	{
		KeyRange range = values->items[i];
		bool from_first = bytes_compare(range.start, ABOVE_NULL) < !part->type.holds_empty;

		if (range.start.len == 0)
			key_ranges_add(&escaped, NO_BYTES, ABOVE_NULL);
		if (part->type.holds_empty && range.start.len == 0 && bytes_equal(range.stop, ABOVE_NULL))
			key_ranges_add_key(&escaped, bytes_escaped(NO_BYTES));
		else if (!bytes_equal(range.stop, ABOVE_NULL))
			key_ranges_add(&escaped, from_first ? ABOVE_NULL : escape_cut(range.start),
						   range.stop.len > 0 ? escape_cut(range.stop) : NO_BYTES);
	}
	key_ranges_normalize(&escaped);
	return escaped;
}

/* Ranges that hold the index's form of all these values.  Both are normalized ranges of cuts. */
KeyRanges
index_part_ranges(const LayoutColumn *part, const KeyRanges *values)
{
	KeyRanges present = key_ranges_within(values, (KeyRange){ABOVE_NULL, NO_BYTES});
	KeyRanges indexed = {0};

	if (!is_converted(part))
		return part->is_escaped ? escape_ranges(part, values) : *values;
	if (key_ranges_contain(values, NO_BYTES))
		key_ranges_add(&indexed, NO_BYTES, ABOVE_NULL);
	for (int i = 0; i < present.count; i++)
	{
		KeyRange range = present.items[i];

		/* Every byte but zero is true, yet the index has one spelling. */
		if (part->source->type.scalar->kind == KIND_BOOLEAN && range.stop.len == 0)
			range.stop = key_successor(bytes_of_string("\x01"));
		if (!index_part_is_exact(part))
			range = convert_float_range(part, range);
		else
			range =
				(KeyRange){convert_cut(part, range.start, ABOVE_NULL),
						   range.stop.len > 0 ? convert_cut(part, range.stop, NO_BYTES) : NO_BYTES};
		key_ranges_add(&indexed, range.start, range.stop);
	}
	key_ranges_normalize(&indexed);
	return indexed;
}
