/*
 * codec.c
 *		phx_encode and phx_decode: Phoenix's bytes for one value.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "src/base/compat.h"
#include "src/encode/conversion.h"

PG_FUNCTION_INFO_V1(phx_encode);
PG_FUNCTION_INFO_V1(phx_decode);

static Conversion *
conversion_for_call(FunctionCallInfo fcinfo, int value_argument, bool descending)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, value_argument);
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Conversion *conversion;
	StoredType stored;

	if (!stored_type_parse(name, &stored))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid Phoenix type: \"%s\"", name),
				errhint("Write it as in Phoenix, such as 'DECIMAL(8,2)' or 'VARCHAR ARRAY'."));
	conversion = conversion_create(&stored, descending, type, -1);
	if (conversion == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("type %s cannot stand for Phoenix's %s", format_type_be(type),
					   stored_type_name(&stored)));
	return conversion;
}

Datum
phx_encode(PG_FUNCTION_ARGS)
{
	StringInfoData stored;

	initStringInfo(&stored);
	value_encode(conversion_for_call(fcinfo, 0, PG_GETARG_BOOL(2)), PG_GETARG_DATUM(0), &stored);
	PG_RETURN_BYTEA_P(cstring_to_text_with_len(stored.data, stored.len));
}

Datum
phx_decode(PG_FUNCTION_ARGS)
{
	Conversion *conversion;

	if (PG_ARGISNULL(1) || PG_ARGISNULL(3))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("phoenix_type and descending must not be null"));
	conversion = conversion_for_call(fcinfo, 2, PG_GETARG_BOOL(3));
	return value_decode(conversion,
						PG_ARGISNULL(0) ? NO_BYTES : bytes_of_varlena(PG_GETARG_DATUM(0)),
						&fcinfo->isnull);
}
