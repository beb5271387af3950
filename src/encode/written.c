/*
 * written.c
 *		Values that are stored as the text that PostgreSQL writes for them.
 *
 * A cell may have any text that the type's input function reads.  A key part has one spelling, so
 * that a value names one row.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/bytea.h"
#include "utils/datetime.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "src/encode/describe.h"
#include "src/encode/written.h"

#define MAX_INTEGER_DIGITS 18
#define YEAR_DIGITS 4

static bool
has_year(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

static int64
micros_at_year(int year)
{
	return (date2j(year, 1, 1) - UNIX_EPOCH_JDATE) * USECS_PER_DAY;
}

static int64
greatest_of_digits(int digits)
{
	int64 greatest = 0;

	for (int i = 0; i < Min(digits, MAX_INTEGER_DIGITS); i++)
		greatest = greatest * 10 + 9;
	return digits > MAX_INTEGER_DIGITS ? PG_INT64_MAX : greatest;
}

/* The same type in a form that has ordinals, limited to the values that we can spell. */
static Conversion *
make_twin(const Conversion *conversion)
{
	Oid type = conversion->type;
	StoredType stored = stored_type_named(has_year(type)	? "TIMESTAMP"
										  : type == BOOLOID ? "BOOLEAN"
															: "BIGINT");
	Conversion *twin = conversion_create(&stored, false, type, conversion->typmod);
	int width = conversion->stored.length;

	if (has_year(type))
	{
		twin->min_ordinal = micros_at_year(1);
		twin->max_ordinal = micros_at_year(10000) - 1;
	}
	else if (type != BOOLOID && width > 0)
	{
		twin->min_ordinal =
			Max(twin->min_ordinal,
				width > MAX_INTEGER_DIGITS + 1 ? PG_INT64_MIN : -greatest_of_digits(width - 1));
		twin->max_ordinal = Min(twin->max_ordinal, greatest_of_digits(width));
	}
	return twin;
}

void
written_prepare(Conversion *conversion)
{
	Oid type = conversion->type;
	bool is_varlena;
	Oid output;

	getTypeOutputInfo(type, &output, &is_varlena);
	fmgr_info(output, &conversion->output);
	if (type_is_integer(type) || has_year(type) || type == BOOLOID)
		conversion->twin = make_twin(conversion);
}

/* Whether key parts sort as their values do.  Negative integers come first, but backwards. */
bool
written_sorts_by_value(const Conversion *conversion)
{
	const StoredType *stored = &conversion->stored;

	if (!stored->one_spelling)
		return false;
	if (conversion->twin == NULL)
		return (conversion->type == UUIDOID || conversion->type == TIMEOID) && stored->length == 0;
	return type_is_integer(conversion->type) ? stored->length > 0 && stored->pad == '0'
											 : stored->pad <= ' ';
}

/* What one session stores must not depend on its settings. */
static char *
output_in_standard_style(const Conversion *conversion, Datum value)
{
	pg_tz *zone = session_timezone;
	int date_style = DateStyle;
	int interval_style = IntervalStyle;
	int float_digits = extra_float_digits;
	int bytea_style = bytea_output;
	char *volatile text = NULL;

	PG_TRY();
	{
		session_timezone = pg_tzset("GMT");
		DateStyle = USE_ISO_DATES;
		IntervalStyle = INTSTYLE_POSTGRES;
		extra_float_digits = 1;
		bytea_output = BYTEA_OUTPUT_HEX;
		text = OutputFunctionCall(unconstify(FmgrInfo *, &conversion->output), value);
	}
	PG_FINALLY();
	{
		session_timezone = zone;
		DateStyle = date_style;
		IntervalStyle = interval_style;
		extra_float_digits = float_digits;
		bytea_output = bytea_style;
	}
	PG_END_TRY();
	return text;
}

static char *
text_of_value(const Conversion *conversion, Datum value)
{
	Oid type = conversion->type;

	/* Java and Hive do not read "t" and "f". */
	if (type == BOOLOID)
		return DatumGetBool(value) ? "true" : "false";
	if (type == NUMERICOID && conversion->typmod < 0 && conversion->stored.one_spelling)
		value = DirectFunctionCall1(numeric_trim_scale, value);
	if (type_is_number(type))
		return number_to_text(type, value);
	return output_in_standard_style(conversion, value);
}

/* A number is filled at its start, with any zeros after its sign. */
static Bytes
with_padding(const StoredType *stored, Bytes text)
{
	int sign = stored->pad == '0' && text.data[0] == '-';

	if (!type_is_number(stored->written_type))
		return bytes_padded(text, stored->length, stored->pad);
	return bytes_joined(
		bytes_padded(bytes_slice(text, 0, sign), stored->length - text.len + sign, stored->pad),
		bytes_slice(text, sign, text.len));
}

static Bytes
written_without_padding(const StoredType *stored, Bytes bytes)
{
	int start = 0;

	if (stored->length == 0)
		return bytes;
	if (!type_is_number(stored->written_type))
		return bytes_trim_end(bytes, stored->pad);
	while (start < bytes.len - 1 && bytes.data[start] == stored->pad &&
		   (stored->pad != '0' || bytes.data[start + 1] != '.'))
		start++;
	return bytes_slice(bytes, start, bytes.len);
}

/* Empty if the value has none: it is too long, or in a key, its year would be out of order. */
Bytes
written_spelling(const Conversion *conversion, Datum value)
{
	const StoredType *stored = &conversion->stored;
	char *text = text_of_value(conversion, value);
	Bytes utf8 = text_to_utf8(bytes_of_string(text));

	if (stored->one_spelling && has_year(conversion->type) &&
		(strspn(text, "0123456789") != YEAR_DIGITS || strstr(text, "BC")))
		return NO_BYTES;
	if (stored->length == 0 || utf8.len == 0)
		return utf8;
	return utf8.len <= stored->length ? with_padding(stored, utf8) : NO_BYTES;
}

static void
report_other_spelling(const Conversion *conversion, Bytes found, Bytes usual)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("key part %s is not spelled as a key of type %s must be", describe_text(found),
				   format_type_be(conversion->type)),
			usual.len > 0
				? errdetail("A lookup of this value would look for %s.", describe_text(usual))
				: errdetail("A time in a key must be in the years 1 to 9999."),
			type_is_number(conversion->type)
				? errhint("If the numbers are filled to a fixed length, set the column's options "
						  "width and pad. Otherwise declare it as text.")
				: errhint("Declare the column as text."));
}

Datum
written_decode(Conversion *conversion, Bytes bytes)
{
	Datum value = InputFunctionCall(
		&conversion->input, text_from_utf8(written_without_padding(&conversion->stored, bytes)),
		conversion->input_parameter, conversion->typmod);
	Bytes usual = conversion->stored.one_spelling ? written_spelling(conversion, value) : bytes;

	if (!bytes_equal(usual, bytes))
		report_other_spelling(conversion, bytes, usual);
	return value;
}

void
written_encode(const Conversion *conversion, Datum value, StringInfo out)
{
	const StoredType *stored = &conversion->stored;
	Bytes spelling = written_spelling(conversion, value);

	if (spelling.len == 0)
		ereport(ERROR,
				errcode(stored->length > 0 ? ERRCODE_STRING_DATA_RIGHT_TRUNCATION
										   : ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("value cannot be stored as %s", stored_type_name(stored)),
				stored->length > 0 ? errdetail("It is longer than the column's width.")
								   : errdetail("A time in a key must be in the years 1 to 9999."));
	append_bytes(out, spelling);
}
