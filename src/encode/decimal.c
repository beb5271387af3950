/*
 * decimal.c
 *		Phoenix's DECIMAL: an exponent byte, then digits in base 100.  Builds without the server.
 */
#include "postgres.h"

#include "common/int.h"

#include "src/encode/decimal.h"
#include "src/encode/ordinal.h"

#define ZERO_BYTE 0x80
#define POSITIVE_BIAS 193
#define NEGATIVE_BIAS 62

/* It makes a negative number sort after the longer, and so smaller, ones that start like it. */
#define NEGATIVE_TERMINATOR 0x66

/* False if the bytes are not a DECIMAL. */
bool
decimal_decode(Bytes bytes, bool descending, Decimal *value)
{
	uint8 flip = descending ? 0xFF : 0;
	int first;

	if (bytes.len < 1 || bytes.len > DECIMAL_MAX_PAIRS + 1)
		return false;
	first = bytes.data[0] ^ flip;
	value->negative = first < ZERO_BYTE;
	value->exponent = value->negative ? NEGATIVE_BIAS - first : first - POSITIVE_BIAS;
	value->npairs = bytes.len - 1;
	if (value->npairs == 0)
		return first == ZERO_BYTE;

	if (value->negative && (bytes.data[value->npairs] ^ flip) == NEGATIVE_TERMINATOR)
		value->npairs--;
	else if (value->negative && value->npairs < DECIMAL_MAX_PAIRS)
		return false;
	for (int i = 0; i < value->npairs; i++)
	{
		int byte = bytes.data[i + 1] ^ flip;
		int pair = value->negative ? 101 - byte : byte - 1;

		if (pair < 0 || pair > 99)
			return false;
		value->pairs[i] = (uint8) pair;
	}
	while (value->npairs > 0 && value->pairs[value->npairs - 1] == 0)
		value->npairs--;
	return value->npairs > 0 && value->pairs[0] != 0;
}

/* Appends the ascending form.  The exponent must be within the limits. */
void
decimal_encode(const Decimal *value, StringInfo out)
{
	if (value->npairs == 0)
	{
		append_big_endian(out, ZERO_BYTE, 1);
		return;
	}
	append_big_endian(
		out, value->negative ? NEGATIVE_BIAS - value->exponent : POSITIVE_BIAS + value->exponent,
		1);
	for (int i = 0; i < value->npairs; i++)
		append_big_endian(out, value->negative ? 101 - value->pairs[i] : value->pairs[i] + 1, 1);
	if (value->negative && value->npairs < DECIMAL_MAX_PAIRS)
		append_big_endian(out, NEGATIVE_TERMINATOR, 1);
}

/*
 * Reads a finite number as numeric prints it.  Returns false if digits did not fit, and the value
 * was cut toward zero.
 */
bool
decimal_from_text(const char *text, Decimal *value)
{
	bool negative = text[0] == '-';
	const char *digits = text + negative;
	int power = (int) strcspn(digits, ".");
	bool exact = true;

	*value = (Decimal){0};
	for (const char *c = digits; *c; c++)
	{
		int exponent;
		int index;

		if (*c == '.')
			continue;
		exponent = (int) floor_divide(--power, 2);
		if (*c == '0')
			continue;
		if (value->npairs == 0)
			value->exponent = exponent;
		index = value->exponent - exponent;
		if (index >= DECIMAL_MAX_PAIRS)
		{
			exact = false;
			break;
		}
		value->pairs[index] += (*c - '0') * (power == 2 * exponent ? 1 : 10);
		value->npairs = index + 1;
	}
	value->negative = negative && value->npairs > 0;
	return exact;
}

/* The digits before the point; negative by the zeros after it, for a number under 0.1. */
int
decimal_integer_digits(const Decimal *value)
{
	return value->npairs == 0 ? 0 : 2 * value->exponent + (value->pairs[0] >= 10 ? 2 : 1);
}

/* The digits after the point; negative by the zeros before it, for a multiple of 10. */
int
decimal_fraction_digits(const Decimal *value)
{
	if (value->npairs == 0)
		return 0;
	return 2 * (value->npairs - 1 - value->exponent) - (value->pairs[value->npairs - 1] % 10 == 0);
}

static int
digit_at(const Decimal *value, int power)
{
	int exponent = (int) floor_divide(power, 2);
	int index = value->exponent - exponent;

	if (index < 0 || index >= value->npairs)
		return 0;
	return power == 2 * exponent ? value->pairs[index] % 10 : value->pairs[index] / 10;
}

char *
decimal_to_text(const Decimal *value)
{
	int before = Max(decimal_integer_digits(value), 1);
	int after = Max(decimal_fraction_digits(value), 0);
	char *text = palloc(before + after + 3);
	char *at = text;

	if (value->negative)
		*at++ = '-';
	for (int power = before - 1; power >= -after; power--)
	{
		if (power == -1)
			*at++ = '.';
		*at++ = (char) ('0' + digit_at(value, power));
	}
	*at = '\0';
	return text;
}

/* The value times 10 to the power "scale", if that is an integer and fits. */
bool
decimal_to_scaled(const Decimal *value, int scale, int64 *scaled)
{
	*scaled = 0;
	if (decimal_fraction_digits(value) > scale)
		return false;
	for (int power = decimal_integer_digits(value) - 1; power >= -scale; power--)
	{
		int digit = digit_at(value, power);

		if (pg_mul_s64_overflow(*scaled, 10, scaled) ||
			pg_add_s64_overflow(*scaled, value->negative ? -digit : digit, scaled))
			return false;
	}
	return true;
}
