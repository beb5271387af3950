/*
 * encode.c
 *		From PostgreSQL's values to stored bytes.
 *
 * A value that would not read back the same is refused, where Phoenix would alter it.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "src/base/compat.h"
#include "src/encode/big_decimal.h"
#include "src/encode/compound.h"
#include "src/encode/conversion.h"
#include "src/encode/decimal.h"
#include "src/encode/ordinal.h"
#include "src/encode/written.h"
#include "src/encode/zero_escape.h"

static void
refuse(const Conversion *conversion, int sqlstate, const char *reason)
{
	ereport(ERROR, errcode(sqlstate),
			errmsg("value cannot be stored as %s", stored_type_name(&conversion->stored)),
			errdetail("%s", reason));
}

int64
integer_of_datum(Oid type, Datum value)
{
	return type == INT2OID	 ? DatumGetInt16(value)
		   : type == INT4OID ? DatumGetInt32(value)
							 : DatumGetInt64(value);
}

/* With just the digits that tell the value from its neighbours, whatever the settings. */
char *
number_to_text(Oid type, Datum value)
{
	if (type == NUMERICOID)
		return DatumGetCString(DirectFunctionCall1(numeric_out, value));
	if (type == FLOAT4OID)
		return float_to_shortest_decimal(DatumGetFloat4(value));
	if (type == FLOAT8OID)
		return double_to_shortest_decimal(DatumGetFloat8(value));
	return psprintf(INT64_FORMAT, integer_of_datum(type, value));
}

Bytes
bytes_of_varlena(Datum value)
{
	struct varlena *content = PG_DETOAST_DATUM_PACKED(value);

	return bytes_make(VARDATA_ANY(content), VARSIZE_ANY_EXHDR(content));
}

Bytes
text_to_utf8(Bytes text)
{
	const char *converted = pg_server_to_any((const char *) text.data, text.len, PG_UTF8);

	return converted == (const char *) text.data ? text : bytes_of_string(converted);
}

/* NULL gives no bytes. */
Bytes
name_to_utf8(const char *name)
{
	return name ? text_to_utf8(bytes_of_string(name)) : NO_BYTES;
}

/* Text stands for its UTF-8, and after \x for bytes in hex.  False if that is malformed. */
bool
bytes_from_user_text(const char *text, Bytes *bytes)
{
	StringInfoData digits;

	*bytes = name_to_utf8(text);
	if (pg_strncasecmp(text, "\\x", 2) != 0)
		return true;

	/* HBase's shell has \x before each byte. */
	initStringInfo(&digits);
	for (const char *c = text; *c; c++)
	{
		if (pg_strncasecmp(c, "\\x", 2) == 0 && digits.len % 2 == 0)
			c++;
		else if (isxdigit((unsigned char) *c))
			appendStringInfoChar(&digits, *c);
		else if (*c != ' ')
			return false;
	}
	if (digits.len % 2 != 0)
		return false;
	*bytes = bytes_make(digits.data, hex_decode(digits.data, digits.len, digits.data));
	return true;
}

static float8
float_of_datum(Oid type, Datum value)
{
	return type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
}

static bool
finite_decimal(Oid type, Datum value, Decimal *decimal)
{
	if (type == NUMERICOID &&
		(numeric_is_nan(DatumGetNumeric(value)) || numeric_is_inf(DatumGetNumeric(value))))
		return false;
	return decimal_from_text(number_to_text(type, value), decimal);
}

static bool
whole_number(Oid type, Datum value, int64 *number)
{
	Decimal decimal;
	float8 real;

	if (type == NUMERICOID)
		return finite_decimal(type, value, &decimal) && decimal_to_scaled(&decimal, 0, number);
	if (type_is_integer(type))
	{
		*number = integer_of_datum(type, value);
		return true;
	}
	real = float_of_datum(type, value);
	if (real != rint(real) || !FLOAT8_FITS_IN_INT64(real))
		return false;
	*number = (int64) real;
	return true;
}

static bool
instant_ordinal(const Conversion *conversion, Datum value, int64 *ordinal)
{
	bool in_millis = conversion->stored.scalar->kind == KIND_MILLIS;

	if (conversion->type == DATEOID)
		value = DirectFunctionCall1(date_timestamp, value);
	else if (conversion->type == TIMEOID)
		value = TimestampGetDatum(DatumGetTimeADT(value) - EPOCH_GAP_MICROS);
	if (in_millis)
		value = DirectFunctionCall2(timestamp_scale, value, Int32GetDatum(3));
	if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value)) ||
		DatumGetTimestamp(value) > PG_INT64_MAX - EPOCH_GAP_MICROS)
		return false;
	*ordinal = (DatumGetTimestamp(value) + EPOCH_GAP_MICROS) / (in_millis ? 1000 : 1);

	/* The day's end would be read as its start. */
	return conversion->type != TIMEOID ||
		   DatumGetTimestamp(value) + EPOCH_GAP_MICROS < USECS_PER_DAY;
}

static void
encode_ordinal(const Conversion *conversion, Datum value, StringInfo out)
{
	const ScalarType *stored = conversion->stored.scalar;
	int sqlstate = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;
	int64 min = conversion->min_ordinal;
	int64 ordinal = 0;
	bool exact = true;

	if (stored->kind == KIND_BOOLEAN)
		ordinal = DatumGetBool(value);
	else if (stored->kind == KIND_INTEGER)
		exact = whole_number(conversion->type, value, &ordinal);
	else if (stored->kind == KIND_FLOAT)
	{
		float8 real = float_of_datum(conversion->type, value);

		ordinal = ordinal_of_float(stored, real);
		exact = isnan(real) || float_of_ordinal(stored, ordinal) == real;
		min = Min(min, -1); /* the unsigned types take -0 */
	}
	else
	{
		exact = instant_ordinal(conversion, value, &ordinal);
		sqlstate = ERRCODE_DATETIME_VALUE_OUT_OF_RANGE;
	}

	if (!exact || ordinal < min || ordinal > conversion->max_ordinal)
		refuse(conversion, sqlstate, "It is outside the type's range or precision.");
	ordinal_encode(stored, ordinal, out);
}

static void
encode_decimal(const Conversion *conversion, Datum value, StringInfo out)
{
	const StoredType *stored = &conversion->stored;
	Decimal decimal = {0};
	bool exact = finite_decimal(conversion->type, value, &decimal);
	int before = decimal_integer_digits(&decimal);
	int after = decimal_fraction_digits(&decimal);

	if (!exact || before + after > DECIMAL_MAX_DIGITS || decimal.exponent < DECIMAL_MIN_EXPONENT ||
		decimal.exponent > DECIMAL_MAX_EXPONENT)
		refuse(conversion, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
			   "Phoenix holds at most 38 digits, in numbers from 1e-126 to under 1e124.");
	if (stored->length > 0 && (before > stored->length - stored->scale || after > stored->scale))
		refuse(conversion, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
			   "It has too many digits before or after the point.");
	decimal_encode(&decimal, out);
}

static Bytes
text_of_datum(const Conversion *conversion, Datum value)
{
	Oid output;
	bool is_varlena;

	if (conversion->type == BYTEAOID)
		return bytes_of_varlena(value);
	if (conversion->type == BPCHAROID)
		return text_to_utf8(bytes_trim_end(bytes_of_varlena(value), ' '));
	if (type_is_text(conversion->type))
		return text_to_utf8(bytes_of_varlena(value));
	getTypeOutputInfo(conversion->type, &output, &is_varlena);
	return text_to_utf8(bytes_of_string(OidOutputFunctionCall(output, value)));
}

/* Phoenix measures text as Java does, where a character above U+FFFF counts twice. */
static int
utf16_length(Bytes utf8)
{
	int length = 0;

	for (int i = 0; i < utf8.len; i++)
		length += ((utf8.data[i] & 0xC0) != 0x80) + (utf8.data[i] >= 0xF0);
	return length;
}

static void
encode_string(const Conversion *conversion, Datum value, StringInfo out)
{
	const StoredType *stored = &conversion->stored;
	bool is_phoenix_text = stored->scalar->kind == KIND_TEXT && !stored->scalar->is_plain;
	Bytes content = text_of_datum(conversion, value);
	int length = is_phoenix_text ? utf16_length(content) : content.len;

	/* In char(n), '' is a blank, and Phoenix keeps a blank CHAR apart from NULL. */
	if (content.len == 0 && !conversion->holds_empty &&
		!(stored->scalar->is_padded && (conversion->type == BPCHAROID || stored->scalar->is_plain)))
		refuse(conversion, ERRCODE_ZERO_LENGTH_CHARACTER_STRING,
			   stored->encoding == ENCODING_PHOENIX ? "Phoenix reads an empty value as NULL."
													: "An empty value would read as NULL.");
	if (stored->length > 0 && length > stored->length)
		refuse(conversion, ERRCODE_STRING_DATA_RIGHT_TRUNCATION, "It is too long.");
	if (stored->scalar->is_padded && length != content.len)
		refuse(conversion, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "CHAR holds only ASCII.");

	if (stored->scalar->is_padded)
		content = bytes_padded(content, stored->length, stored_pad(stored));
	append_bytes(out, stored->scalar->escapes_zeros ? zeros_escaped(content) : content);
}

static void
encode_array(const Conversion *conversion, Datum value, StringInfo out)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	bool fixed_width = scalar_width(&conversion->stored) > 0;
	StringInfoData element;
	Bytes *elements;
	Datum *values;
	bool *nulls;
	int count;

	if (ARR_NDIM(array) == 0)
		refuse(conversion, ERRCODE_DATA_EXCEPTION, "Phoenix reads an empty array as NULL.");
	if (ARR_NDIM(array) > 1 || ARR_LBOUND(array)[0] != 1)
		refuse(conversion, ERRCODE_ARRAY_SUBSCRIPT_ERROR,
			   "Phoenix's arrays have one dimension, which starts at 1.");
	if (fixed_width && array_contains_nulls(array))
		refuse(conversion, ERRCODE_NULL_VALUE_NOT_ALLOWED,
			   "Only arrays of VARCHAR or DECIMAL can hold NULL.");

	deconstruct_array(array, ARR_ELEMTYPE(array), conversion->element_length,
					  conversion->element_by_value, conversion->element_align, &values, &nulls,
					  &count);
	elements = palloc(count * sizeof(Bytes));
	initStringInfo(&element);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		resetStringInfo(&element);
		if (!nulls[i])
			value_encode(conversion->element, values[i], &element);
		elements[i] = bytes_copy(bytes_of_buffer(&element));
	}
	array_encode(elements, count, fixed_width, conversion->descending, out);
}

/* Appends a value that is not NULL. */
void
value_encode(const Conversion *conversion, Datum value, StringInfo out)
{
	TypeKind kind = conversion->stored.scalar->kind;
	int start = out->len;

	if (conversion->stored.is_array)
	{
		encode_array(conversion, value, out);
		return;
	}
	if (kind_has_ordinal(kind))
		encode_ordinal(conversion, value, out);
	else if (kind == KIND_DECIMAL)
		encode_decimal(conversion, value, out);
	else if (kind == KIND_WRITTEN)
		written_encode(conversion, value, out);
	else if (kind == KIND_DOCUMENT)
		refuse(conversion, ERRCODE_FEATURE_NOT_SUPPORTED, "The type can only be read.");
	else if (kind != KIND_BIG_DECIMAL)
		encode_string(conversion, value, out);
	else if (!big_decimal_encode(value, out))
		refuse(conversion, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
			   psprintf("It must be finite, and have at most %d digits.", BIG_DECIMAL_MAX_DIGITS));
	if (conversion->descending)
		invert_from(out, start);
}
