/*
 * conversion.c
 *		Which PostgreSQL types may stand for which stored types.
 *
 * A conversion never alters a value, except that time is rounded to the declared precision.  So
 * a comparison of declared values is also one of stored values, which pushdown relies on.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "src/encode/conversion.h"
#include "src/encode/ordinal.h"
#include "src/encode/written.h"

/* PostgreSQL's first instant, and about the last that Phoenix's microseconds can count to. */
#define MIN_MICROS (MIN_TIMESTAMP + EPOCH_GAP_MICROS)
#define MAX_MICROS (PG_INT64_MAX - USECS_PER_DAY)

static Oid
natural_scalar_type(const StoredType *stored, int32 *typmod)
{
	int width = stored->scalar->width;

	*typmod = -1;
	switch (stored->scalar->kind)
	{
		case KIND_BOOLEAN:
			return BOOLOID;
		case KIND_INTEGER:
			return width <= 2 ? INT2OID : width == 4 ? INT4OID : INT8OID;
		case KIND_FLOAT:
			return width == 4 ? FLOAT4OID : FLOAT8OID;
		case KIND_MILLIS:
		case KIND_TIMESTAMP:
			return TIMESTAMPTZOID;
		case KIND_DECIMAL:
			/* Phoenix does not fit the elements of an array to the scale. */
			if (stored->length > 0 && !stored->is_array)
				*typmod = (stored->length << 16 | stored->scale) + VARHDRSZ;
			return NUMERICOID;
		case KIND_TEXT:
			if (stored->length == 0 || stored->length > MaxAttrSize || stored->scalar->is_plain)
				return TEXTOID;
			*typmod = stored->length + VARHDRSZ;
			return stored->scalar->is_padded ? BPCHAROID : VARCHAROID;
		case KIND_BINARY:
			return BYTEAOID;
		case KIND_DOCUMENT:
			return JSONBOID;
		case KIND_WRITTEN:
			*typmod = stored->written_typmod;
			return stored->written_type;
		case KIND_BIG_DECIMAL:
			return NUMERICOID;
	}
	pg_unreachable();
}

/* The type that IMPORT FOREIGN SCHEMA gives. */
Oid
natural_type(const StoredType *stored, int32 *typmod)
{
	Oid scalar = natural_scalar_type(stored, typmod);

	return stored->is_array ? get_array_type(scalar) : scalar;
}

bool
type_is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool
type_is_number(Oid type)
{
	return type_is_integer(type) || type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID;
}

bool
type_is_text(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

static bool
type_has_text_syntax(Oid type)
{
	bool preferred;
	char category;

	/* "name" is left out, since it would cut a long value short. */
	get_type_category_preferred(type, &category, &preferred);
	return type == JSONOID || type == JSONBOID || type == UUIDOID || category == TYPCATEGORY_ENUM ||
		   (category == TYPCATEGORY_STRING && type != NAMEOID);
}

static bool
scalar_type_fits(const StoredType *stored_type, Oid type, int32 typmod)
{
	const ScalarType *stored = stored_type->scalar;

	switch (stored->kind)
	{
		case KIND_BOOLEAN:
			return type == BOOLOID;
		case KIND_INTEGER:
			return type_is_number(type);
		case KIND_FLOAT:
			return type == FLOAT8OID || (type == FLOAT4OID && stored->width == 4);
		case KIND_MILLIS:
		case KIND_TIMESTAMP:
			return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID ||
				   type == TIMEOID;
		case KIND_DECIMAL:
			return type == NUMERICOID || type_is_integer(type);
		case KIND_TEXT:
			return type_is_text(type) || type == BYTEAOID || type_has_text_syntax(type) ||
				   (stored->is_plain && type >= FirstNormalObjectId);
		case KIND_BINARY:
			return type == BYTEAOID;
		case KIND_DOCUMENT:
			return type == JSONBOID;
		case KIND_WRITTEN:
			return type == stored_type->written_type && typmod == stored_type->written_typmod;
		case KIND_BIG_DECIMAL:
			return type == NUMERICOID;
	}
	pg_unreachable();
}

static void
narrow_ordinals(Conversion *conversion, int64 min, int64 max)
{
	conversion->min_ordinal = Max(conversion->min_ordinal, min);
	conversion->max_ordinal = Min(conversion->max_ordinal, max);
}

static void
set_ordinal_limits(Conversion *conversion)
{
	const ScalarType *stored = conversion->stored.scalar;

	conversion->min_ordinal = PG_INT64_MIN;
	conversion->max_ordinal = PG_INT64_MAX;
	if (kind_has_ordinal(stored->kind))
		ordinal_limits(stored, &conversion->min_ordinal, &conversion->max_ordinal);

	if (conversion->type == INT2OID)
		narrow_ordinals(conversion, PG_INT16_MIN, PG_INT16_MAX);
	else if (conversion->type == INT4OID)
		narrow_ordinals(conversion, PG_INT32_MIN, PG_INT32_MAX);
	else if (stored->kind == KIND_TIMESTAMP)
		narrow_ordinals(conversion, MIN_MICROS, MAX_MICROS);
	else if (stored->kind == KIND_MILLIS)
		narrow_ordinals(conversion, MIN_MICROS / 1000, MAX_MICROS / 1000);
}

static bool
prepare_array(Conversion *conversion)
{
	Oid element_type = get_element_type(conversion->type);
	StoredType element = conversion->stored;

	if (!OidIsValid(element_type) || get_array_type(element_type) != conversion->type)
		return false;
	element.is_array = false;
	conversion->element =
		conversion_create(&element, conversion->descending, element_type, conversion->typmod);
	get_typlenbyvalalign(element_type, &conversion->element_length, &conversion->element_by_value,
						 &conversion->element_align);
	return conversion->element != NULL;
}

/* NULL if the type cannot stand for the stored one. */
Conversion *
conversion_create(const StoredType *stored, bool descending, Oid type, int32 typmod)
{
	Conversion *conversion = palloc0(sizeof(Conversion));
	bool is_string;

	conversion->stored = *stored;
	conversion->descending = descending;
	conversion->declared_type = type;
	conversion->typmod = typmod;
	conversion->type = getBaseTypeAndTypmod(type, &conversion->typmod);
	conversion->context = CurrentMemoryContext;

	if (stored->is_array)
		return prepare_array(conversion) ? conversion : NULL;
	if (!scalar_type_fits(stored, conversion->type, conversion->typmod))
		return NULL;

	set_ordinal_limits(conversion);
	is_string = type_is_text(conversion->type) || conversion->type == BYTEAOID;
	conversion->holds_empty = stored->holds_empty && is_string;
	if (stored->scalar->kind == KIND_WRITTEN)
		written_prepare(conversion);
	if (stored->scalar->kind == KIND_WRITTEN || (stored->scalar->kind == KIND_TEXT && !is_string))
	{
		Oid input;

		getTypeInputInfo(conversion->type, &input, &conversion->input_parameter);
		fmgr_info(input, &conversion->input);
	}
	return conversion;
}

Conversion *
conversion_natural(const StoredType *stored, bool descending)
{
	int32 typmod;
	Oid type = natural_type(stored, &typmod);

	return conversion_create(stored, descending, type, typmod);
}

/* For the same bytes, which must be exact numbers. */
Conversion *
conversion_to_numeric(const Conversion *conversion)
{
	StoredType stored = conversion->stored;

	stored.written_type = NUMERICOID;
	stored.written_typmod = -1;
	return conversion_create(&stored, conversion->descending, NUMERICOID, -1);
}

bool
numeric_holds(int32 typmod, int integer_digits, int scale)
{
	int declared_scale = numeric_scale_of(typmod);

	return typmod < 0 || (declared_scale >= scale &&
						  ((typmod - VARHDRSZ) >> 16) - declared_scale >= integer_digits);
}

/*
 * Whether every value that Phoenix lets into the column fits the declared type, far-off times
 * aside.
 */
bool
conversion_takes_all(const Conversion *conversion)
{
	const StoredType *stored = &conversion->stored;
	int64 min;
	int64 max;

	if (conversion->declared_type != conversion->type)
		return false;
	if (conversion->element)
		return conversion_takes_all(conversion->element);
	switch (stored->scalar->kind)
	{
		case KIND_INTEGER:
			ordinal_limits(stored->scalar, &min, &max);
			if (conversion->type == NUMERICOID)
				return numeric_holds(conversion->typmod, snprintf(NULL, 0, INT64_FORMAT, max), 0);
			return type_is_integer(conversion->type) && conversion->max_ordinal == max;
		case KIND_DECIMAL:
			return conversion->type == NUMERICOID &&
				   (stored->length > 0 || conversion->typmod < 0) &&
				   numeric_holds(conversion->typmod, stored->length - stored->scale, stored->scale);
		case KIND_TEXT:
			return conversion->type == BYTEAOID ||
				   (type_is_text(conversion->type) &&
					(conversion->typmod < 0 ||
					 (stored->length > 0 && conversion->typmod - VARHDRSZ >= stored->length)));
		default:
			return true;
	}
}
