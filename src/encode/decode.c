/*
 * decode.c
 *		From stored bytes to PostgreSQL's values.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "src/base/compat.h"
#include "src/encode/big_decimal.h"
#include "src/encode/bson.h"
#include "src/encode/compound.h"
#include "src/encode/conversion.h"
#include "src/encode/decimal.h"
#include "src/encode/describe.h"
#include "src/encode/ordinal.h"
#include "src/encode/written.h"
#include "src/encode/zero_escape.h"

static void
report_bad_bytes(const Conversion *conversion, Bytes bytes)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("stored bytes are not a valid %s", stored_type_name(&conversion->stored)),
			errdetail_plural("Found %d byte: %s.", "Found %d bytes: %s.", bytes.len, bytes.len,
							 bytes_to_hex(bytes)),
			errhint("Another program may have written the value in another format. Correct it, "
					"or leave the column out of the query."));
}

static void
report_misfit(const Conversion *conversion, int sqlstate, Bytes bytes)
{
	ereport(ERROR, errcode(sqlstate),
			errmsg("value %s does not fit type %s",
				   describe_value(&conversion->stored, bytes, conversion->descending),
				   format_type_with_typemod(conversion->type, conversion->typmod)),
			errhint("Declare the column with a wider type."));
}

static Datum
datum_of_integer(Oid type, int64 value)
{
	switch (type)
	{
		case INT2OID:
			return Int16GetDatum((int16) value);
		case INT4OID:
			return Int32GetDatum((int32) value);
		case FLOAT4OID:
			return Float4GetDatum((float4) value);
		case FLOAT8OID:
			return Float8GetDatum((float8) value);
		case NUMERICOID:
			return NumericGetDatum(int64_to_numeric(value));
		default:
			return Int64GetDatum(value);
	}
}

static Datum
datum_of_instant(const Conversion *conversion, int64 unix_micros)
{
	Timestamp instant = unix_micros - EPOCH_GAP_MICROS;
	int64 day = floor_divide(instant, USECS_PER_DAY);
	bool is_time = conversion->type == TIMEOID;
	Datum value = Int64GetDatum(is_time ? instant - day * USECS_PER_DAY : instant);

	if (conversion->type == DATEOID)
		return DateADTGetDatum((DateADT) day);
	if (conversion->typmod < 0)
		return value;
	return DirectFunctionCall2(is_time ? time_scale : timestamp_scale, value,
							   Int32GetDatum(conversion->typmod));
}

/* For an ordinal within the conversion's limits.  Never throws, but may round. */
Datum
datum_of_ordinal(const Conversion *conversion, int64 ordinal)
{
	const ScalarType *stored = conversion->stored.scalar;

	switch (stored->kind)
	{
		case KIND_BOOLEAN:
			return BoolGetDatum(ordinal != 0);
		case KIND_FLOAT:
			return conversion->type == FLOAT4OID
					   ? Float4GetDatum((float4) float_of_ordinal(stored, ordinal))
					   : Float8GetDatum(float_of_ordinal(stored, ordinal));
		case KIND_MILLIS:
			return datum_of_instant(conversion, ordinal * 1000);
		case KIND_TIMESTAMP:
			return datum_of_instant(conversion, ordinal);
		default:
			return datum_of_integer(conversion->type, ordinal);
	}
}

/* Applies numeric(p,s), which must not round. */
static Datum
fit_numeric(const Conversion *conversion, Datum value, Bytes bytes)
{
	Datum fitted;

	if (conversion->typmod < 0)
		return value;
	fitted = DirectFunctionCall2(numeric, value, Int32GetDatum(conversion->typmod));
	if (!DatumGetBool(DirectFunctionCall2(numeric_eq, value, fitted)))
		report_misfit(conversion, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, bytes);
	return fitted;
}

static bool
integer_fits(const Conversion *conversion, int64 value)
{
	if (conversion->type == FLOAT4OID || conversion->type == FLOAT8OID)
	{
		float8 rounded = conversion->type == FLOAT4OID ? (float4) value : (float8) value;

		return FLOAT8_FITS_IN_INT64(rounded) && (int64) rounded == value;
	}
	return value >= conversion->min_ordinal && value <= conversion->max_ordinal;
}

static Datum
decode_ordinal(const Conversion *conversion, Bytes bytes)
{
	const ScalarType *stored = conversion->stored.scalar;
	int64 ordinal;
	Datum value;

	if (!ordinal_decode(stored, bytes, conversion->descending, &ordinal))
		report_bad_bytes(conversion, bytes);
	if (stored->kind != KIND_FLOAT && !integer_fits(conversion, ordinal))
		report_misfit(conversion,
					  stored->kind == KIND_INTEGER ? ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE
												   : ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
					  bytes);
	value = datum_of_ordinal(conversion, ordinal);
	return conversion->type == NUMERICOID ? fit_numeric(conversion, value, bytes) : value;
}

static Datum
decode_decimal(const Conversion *conversion, Bytes bytes)
{
	Decimal decimal;
	int64 scaled;
	int precision = PG_INT32_MAX;
	int scale;

	if (!decimal_decode(bytes, conversion->descending, &decimal))
		report_bad_bytes(conversion, bytes);
	if (conversion->type != NUMERICOID)
	{
		if (!decimal_to_scaled(&decimal, 0, &scaled) || !integer_fits(conversion, scaled))
			report_misfit(conversion, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, bytes);
		return datum_of_integer(conversion->type, scaled);
	}

	/* Most values fit 64 bits, and need no detour through text. */
	scale = Max(decimal_fraction_digits(&decimal), 0);
	if (conversion->typmod >= 0)
	{
		precision = (conversion->typmod - VARHDRSZ) >> 16;
		scale = numeric_scale_of(conversion->typmod);
	}
	if (scale >= 0 && scale <= 18 && decimal_integer_digits(&decimal) <= precision - scale &&
		decimal_to_scaled(&decimal, scale, &scaled))
		return NumericGetDatum(int64_div_fast_to_numeric(scaled, scale));

	return fit_numeric(conversion,
					   DirectFunctionCall3(numeric_in, CStringGetDatum(decimal_to_text(&decimal)),
										   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)),
					   bytes);
}

static Datum
decode_big_decimal(const Conversion *conversion, Bytes bytes)
{
	Datum value = (Datum) 0;

	if (!big_decimal_decode(bytes, &value))
		report_bad_bytes(conversion, bytes);
	return fit_numeric(conversion, value, bytes);
}

static Datum
make_varlena(Bytes content, int spaces)
{
	struct varlena *value = palloc(VARHDRSZ + content.len + spaces);

	SET_VARSIZE(value, VARHDRSZ + content.len + spaces);
	memcpy(VARDATA(value), content.data, content.len);
	memset(VARDATA(value) + content.len, ' ', spaces);
	return PointerGetDatum(value);
}

/* Checks the bytes, too. */
static Bytes
to_database_encoding(Bytes utf8)
{
	const char *converted = pg_any_to_server((const char *) utf8.data, utf8.len, PG_UTF8);

	return converted == (const char *) utf8.data ? utf8 : bytes_of_string(converted);
}

char *
text_from_utf8(Bytes utf8)
{
	return bytes_to_string(to_database_encoding(utf8));
}

static Datum
decode_text(Conversion *conversion, Bytes bytes, bool is_element)
{
	Bytes text = conversion->descending ? bytes_inverted(bytes) : bytes;
	int room = conversion->typmod - VARHDRSZ;

	/* Phoenix strips a CHAR's padding, except in an array. */
	if (conversion->stored.scalar->is_padded && !is_element)
		text = bytes_trim_end(text, stored_pad(&conversion->stored));
	if (conversion->type == BPCHAROID && conversion->stored.scalar->is_padded && !is_element &&
		text.len > 0 && text.data[text.len - 1] == ' ')
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("stored text %s ends in a space, which type %s would drop",
					   describe_text(text),
					   format_type_with_typemod(conversion->type, conversion->typmod)),
				errdetail("If spaces fill the values, the column needs the option pad ' '."));
	if (conversion->type == BPCHAROID && room >= 0)
		text = bytes_trim_end(text, ' ');
	if (conversion->type == BYTEAOID)
		return make_varlena(text, 0);

	text = to_database_encoding(text);
	if (!type_is_text(conversion->type))
		return InputFunctionCall(&conversion->input, bytes_to_string(text),
								 conversion->input_parameter, conversion->typmod);
	if (room < 0 || (conversion->type == VARCHAROID && text.len <= room))
		return make_varlena(text, 0);

	room -= pg_mbstrlen_with_len((const char *) text.data, text.len);
	if (room < 0)
		report_misfit(conversion, ERRCODE_STRING_DATA_RIGHT_TRUNCATION, bytes);
	return make_varlena(text, conversion->type == BPCHAROID ? room : 0);
}

static Datum
decode_binary(const Conversion *conversion, Bytes bytes)
{
	Bytes value = conversion->descending ? bytes_inverted(bytes) : bytes;

	if (conversion->stored.scalar->escapes_zeros && !zeros_unescape(value, &value))
		report_bad_bytes(conversion, bytes);
	return make_varlena(value, 0);
}

static Datum
decode_document(const Conversion *conversion, Bytes bytes)
{
	StringInfoData json;

	initStringInfo(&json);
	if (!bson_to_json(conversion->descending ? bytes_inverted(bytes) : bytes, &json))
		report_bad_bytes(conversion, bytes);
	return DirectFunctionCall1(jsonb_in, CStringGetDatum(text_from_utf8(bytes_of_buffer(&json))));
}

static Datum decode(Conversion *conversion, Bytes bytes, bool is_element, bool isnull);

static Datum
decode_array(Conversion *conversion, Bytes bytes)
{
	int lower_bound = 1;
	Compound array;
	Datum *values;
	bool *nulls;

	if (!array_open(bytes, scalar_width(&conversion->stored), &array))
		report_bad_bytes(conversion, bytes);
	values = palloc(array.count * sizeof(Datum));
	nulls = palloc(array.count * sizeof(bool));
	for (int i = 0; i < array.count; i++)
	{
		Bytes element;

		CHECK_FOR_INTERRUPTS();
		if (!array_element(&array, i, &element))
			report_bad_bytes(conversion, bytes);
		nulls[i] = element.len == 0;
		values[i] = decode(conversion->element, element, true, nulls[i]);
	}
	return PointerGetDatum(construct_md_array(
		values, nulls, 1, &array.count, &lower_bound, conversion->element->declared_type,
		conversion->element_length, conversion->element_by_value, conversion->element_align));
}

static Datum
decode(Conversion *conversion, Bytes bytes, bool is_element, bool isnull)
{
	TypeKind kind = conversion->stored.scalar->kind;
	Datum value;

	if (isnull)
		value = (Datum) 0;
	else if (conversion->stored.is_array)
		value = decode_array(conversion, bytes);
	else if (kind_has_ordinal(kind))
		value = decode_ordinal(conversion, bytes);
	else if (kind == KIND_DECIMAL)
		value = decode_decimal(conversion, bytes);
	else if (kind == KIND_TEXT)
		value = decode_text(conversion, bytes, is_element);
	else if (kind == KIND_WRITTEN)
		value = written_decode(conversion, bytes);
	else if (kind == KIND_BIG_DECIMAL)
		value = decode_big_decimal(conversion, bytes);
	else if (kind == KIND_DOCUMENT)
		value = decode_document(conversion, bytes);
	else
		value = decode_binary(conversion, bytes);

	if (conversion->declared_type != conversion->type)
		domain_check(value, isnull, conversion->declared_type, &conversion->domain_state,
					 conversion->context);
	return value;
}

/* No bytes are NULL, in every type. */
Datum
value_decode(Conversion *conversion, Bytes bytes, bool *isnull)
{
	*isnull = bytes.len == 0;
	return decode(conversion, bytes, false, *isnull);
}

/* For a cell or a key part that is there, and so may be an empty string. */
Datum
value_decode_present(Conversion *conversion, Bytes bytes, bool *isnull)
{
	*isnull = bytes.len == 0 && !conversion->holds_empty;
	return decode(conversion, bytes.len > 0 ? bytes : bytes_of_string(""), false, *isnull);
}

/*
 * Whether a scalar's bytes are a value of the stored type.  It may still not fit the declared one.
 */
bool
value_is_well_formed(const Conversion *conversion, Bytes bytes)
{
	const ScalarType *stored = conversion->stored.scalar;
	Decimal decimal;
	int64 ordinal;

	if (stored->escapes_zeros && bytes.len > 0)
		return zeros_unescape(conversion->descending ? bytes_inverted(bytes) : bytes, &bytes);
	if (bytes.len == 0 || conversion->stored.is_array || conversion->type == BYTEAOID ||
		stored->kind == KIND_DOCUMENT)
		return true;
	if (kind_has_ordinal(stored->kind))
		return ordinal_decode(stored, bytes, conversion->descending, &ordinal);
	if (stored->kind == KIND_DECIMAL)
		return decimal_decode(bytes, conversion->descending, &decimal);
	if (conversion->descending)
		bytes = bytes_inverted(bytes);
	return pg_verify_mbstr(PG_UTF8, (const char *) bytes.data, bytes.len, true);
}
