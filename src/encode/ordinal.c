/*
 * ordinal.c
 *		The bytes of Phoenix's and Java's fixed-width types.  Builds without the server.
 */
#include "postgres.h"

#include <math.h>

#include "common/int.h"

#include "src/encode/ordinal.h"

#define MICROS_PER_MILLI 1000

static inline uint64
sign_bit(int width)
{
	return UINT64CONST(1) << (8 * width - 1);
}

/* The least and greatest ordinal whose bytes are in order with the rest. */
void
ordinal_limits(const ScalarType *type, int64 *min, int64 *max)
{
	*max = (int64) (sign_bit(Min(type->width, 8)) - 1);
	*min = -*max - 1;
	if (type->kind == KIND_BOOLEAN)
		*max = 1;
	if (type->kind == KIND_FLOAT)
	{
		*min = ordinal_of_float(type, -INFINITY);
		(*max)--; /* a NaN; the bytes hold one more than the ordinal */
	}
	if (type->is_unsigned)
		*min = 0;
}

static inline uint64
read_word(const uint8 *data, int width, bool descending)
{
	uint64 word = read_big_endian(data, width);

	return descending ? ~word & (sign_bit(width) * 2 - 1) : word;
}

static inline bool
decode_integer(const uint8 *data, int width, bool is_unsigned, bool descending, int64 *value)
{
	uint64 word = read_word(data, width, descending);

	*value = (int64) (is_unsigned ? word : word - sign_bit(width));
	return !is_unsigned || word < sign_bit(width);
}

static bool
decode_boolean(uint8 byte, bool descending, int64 *ordinal)
{
	/* Phoenix has two spellings of a descending BOOLEAN: inverted bits, and the inverted truth. */
	*ordinal = descending ? byte == 0xFE || byte == 0x00 : byte != 0;
	return !descending || byte <= 0x01 || byte >= 0xFE;
}

static bool
decode_float(const ScalarType *type, const uint8 *data, bool descending, int64 *ordinal)
{
	bool valid = decode_integer(data, type->width, type->is_unsigned, descending, ordinal);

	if (!type->is_unsigned)
	{
		valid = *ordinal > ordinal_of_float(type, -INFINITY);
		if (valid)
			(*ordinal)--;
	}
	else if ((uint64) *ordinal == sign_bit(type->width))
	{
		/* -0 is not less than zero, so it gets into the unsigned types. */
		valid = true;
		*ordinal = -1;
	}
	return valid;
}

/* A time too far off for an ordinal gets the least or the greatest. */
static bool
decode_timestamp(const ScalarType *type, Bytes bytes, bool descending, int64 *ordinal)
{
	int64 millis;
	int64 nanos = 0;

	if (!decode_integer(bytes.data, MILLIS_WIDTH, type->is_unsigned, descending, &millis))
		return false;
	if (bytes.len > MILLIS_WIDTH)
		nanos = (int64) read_word(bytes.data + MILLIS_WIDTH, 4, descending);
	if (nanos >= (int64) NANOS_PER_MILLI * 1000)
		return false;

	/* Old releases stored the whole fraction of the second. */
	if (nanos >= NANOS_PER_MILLI && millis > PG_INT64_MIN + 1000)
		millis = floor_divide(millis, 1000) * 1000;
	if (pg_mul_s64_overflow(millis, MICROS_PER_MILLI, ordinal) ||
		pg_add_s64_overflow(*ordinal, (nanos + NANOS_PER_MICRO / 2) / NANOS_PER_MICRO, ordinal))
		*ordinal = millis < 0 ? PG_INT64_MIN : PG_INT64_MAX;
	return true;
}

/* Java writes an integer in two's complement, and a float as a sign and a magnitude. */
static int64
decode_java(const ScalarType *type, const uint8 *data)
{
	uint64 word = read_big_endian(data, type->width);
	int64 magnitude = (int64) (word & (sign_bit(type->width) - 1));

	if (type->kind == KIND_BOOLEAN)
		return word != 0;
	if (word < sign_bit(type->width))
		return magnitude;
	if (type->kind != KIND_FLOAT)
		return (int64) (magnitude - sign_bit(type->width));
	return magnitude > ordinal_of_float(type, INFINITY) ? magnitude : -1 - magnitude;
}

static uint64
java_bits(const ScalarType *type, int64 ordinal)
{
	if (type->kind == KIND_BOOLEAN)
		return ordinal ? 0xFF : 0x00;
	return type->kind == KIND_FLOAT && ordinal < 0 ? sign_bit(type->width) | (uint64) (-1 - ordinal)
												   : (uint64) ordinal;
}

/* False if the bytes are not a value of the type. */
bool
ordinal_decode(const ScalarType *type, Bytes bytes, bool descending, int64 *ordinal)
{
	/* Phoenix leaves a DATE that is assigned to a TIMESTAMP as it is. */
	if (type->kind == KIND_TIMESTAMP && (bytes.len == type->width || bytes.len == MILLIS_WIDTH))
		return decode_timestamp(type, bytes, descending, ordinal);
	if (bytes.len != type->width)
		return false;
	if (type->is_plain)
	{
		*ordinal = decode_java(type, bytes.data);
		return true;
	}
	if (type->kind == KIND_BOOLEAN)
		return decode_boolean(bytes.data[0], descending, ordinal);
	if (type->kind == KIND_FLOAT)
		return decode_float(type, bytes.data, descending, ordinal);
	return decode_integer(bytes.data, type->width, type->is_unsigned, descending, ordinal);
}

static void
encode_integer(int64 value, int width, bool is_unsigned, StringInfo out)
{
	append_big_endian(out, (uint64) value + (is_unsigned ? 0 : sign_bit(width)), width);
}

/* Appends the instant "nanos" away from "micros".  That may be negative, but is under 1000. */
void
timestamp_encode(const ScalarType *type, int64 micros, int nanos, StringInfo out)
{
	int64 millis = floor_divide(micros, MICROS_PER_MILLI);
	int64 rest = (micros - millis * MICROS_PER_MILLI) * NANOS_PER_MICRO + nanos;

	if (rest < 0 && (millis > 0 || !type->is_unsigned))
	{
		millis--;
		rest += NANOS_PER_MILLI;
	}
	encode_integer(millis, MILLIS_WIDTH, type->is_unsigned, out);
	append_big_endian(out, Max(rest, 0), 4);
}

/* Appends the ascending form. */
void
ordinal_encode(const ScalarType *type, int64 ordinal, StringInfo out)
{
	if (type->is_plain)
		append_big_endian(out, java_bits(type, ordinal), type->width);
	else if (type->kind == KIND_TIMESTAMP)
		timestamp_encode(type, ordinal, 0, out);
	else if (type->kind == KIND_FLOAT && !type->is_unsigned)
		encode_integer(ordinal + 1, type->width, false, out);
	else if (type->kind == KIND_FLOAT && ordinal < 0)
		append_big_endian(out, sign_bit(type->width), type->width);
	else
		encode_integer(ordinal, type->width, type->is_unsigned, out);
}

double
float_of_ordinal(const ScalarType *type, int64 ordinal)
{
	uint64 bits = ordinal < 0 ? (uint64) (-1 - ordinal) : (uint64) ordinal;
	uint32 short_bits = (uint32) bits;
	float short_magnitude;
	double magnitude;

	memcpy(&short_magnitude, &short_bits, sizeof(short_magnitude));
	memcpy(&magnitude, &bits, sizeof(magnitude));
	if (type->width == sizeof(float))
		magnitude = short_magnitude;
	return ordinal < 0 ? -magnitude : magnitude;
}

/* Rounds to the type's precision.  Every NaN becomes the one that Java writes. */
int64
ordinal_of_float(const ScalarType *type, double value)
{
	double magnitude = isnan(value) ? (double) NAN : fabs(value);
	float short_magnitude = (float) magnitude;
	uint32 short_bits;
	int64 bits;

	memcpy(&short_bits, &short_magnitude, sizeof(short_bits));
	memcpy(&bits, &magnitude, sizeof(bits));
	if (type->width == sizeof(float))
		bits = short_bits;
	return signbit(value) && !isnan(value) ? -1 - bits : bits;
}
