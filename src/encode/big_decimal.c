/*
 * big_decimal.c
 *		A numeric as HBase's Bytes.toBytes writes a Java BigDecimal.
 *
 * Four bytes of scale are followed by the digits as an integer, in two's complement.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "src/encode/big_decimal.h"
#include "src/encode/conversion.h"

#define SCALE_WIDTH 4

/* A byte holds more than two digits.  Converting takes time in step with the square of this. */
#define MAX_INTEGER_BYTES (BIG_DECIMAL_MAX_DIGITS / 2)

/* False if the bytes are no such number. */
bool
big_decimal_decode(Bytes bytes, Datum *value)
{
	Numeric base = int64_to_numeric(256);
	Numeric integer;
	int32 scale;

	if (bytes.len <= SCALE_WIDTH || bytes.len > SCALE_WIDTH + MAX_INTEGER_BYTES)
		return false;
	scale = (int32) read_big_endian(bytes.data, SCALE_WIDTH);
	if (scale < -BIG_DECIMAL_MAX_DIGITS || scale > BIG_DECIMAL_MAX_DIGITS)
		return false;

	integer = int64_to_numeric((int8) bytes.data[SCALE_WIDTH]);
	for (int i = SCALE_WIDTH + 1; i < bytes.len; i++)
		integer = numeric_add_opt_error(numeric_mul_opt_error(integer, base, NULL),
										int64_to_numeric(bytes.data[i]), NULL);
	*value = DirectFunctionCall3(
		numeric_in,
		CStringGetDatum(
			psprintf("%se%d", number_to_text(NUMERICOID, NumericGetDatum(integer)), -scale)),
		ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	return true;
}

/* False if the value is not finite, or has too many digits. */
bool
big_decimal_encode(Datum value, StringInfo out)
{
	const char *text = number_to_text(NUMERICOID, value);
	const char *point = strchr(text, '.');
	int sign = text[0] == '-' ? -1 : 1;
	int digits = (int) strlen(text) - (sign < 0) - (point != NULL);
	int length = digits / 2 + 1;
	int first = 0;
	uint8 *integer;

	if (text[sign < 0] > '9' || digits > BIG_DECIMAL_MAX_DIGITS)
		return false;
	integer = palloc0(length);
	for (const char *digit = text + (sign < 0); *digit; digit++)
	{
		int carry = sign * (*digit - '0');

		for (int i = length - 1; i >= 0 && digit != point; i--)
		{
			carry += 10 * integer[i];
			integer[i] = (uint8) carry;
			carry = (carry - integer[i]) / 256;
		}
	}

	/* Java leaves out the bytes that only repeat the sign. */
	while (first < length - 1 && integer[first] == (integer[first + 1] & 0x80 ? 0xFF : 0x00))
		first++;
	append_big_endian(out, point ? strlen(point + 1) : 0, SCALE_WIDTH);
	append_bytes(out, bytes_make(integer + first, length - first));
	return true;
}
