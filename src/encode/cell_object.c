/*
 * cell_object.c
 *		The cells under a prefix of qualifiers, as one jsonb object.
 *
 * A member's name is the rest of its qualifier.  The field's conversion is that of the values.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "src/encode/cell_object.h"
#include "src/encode/describe.h"

bool
object_value_type_is_valid(Oid type)
{
	return type_is_number(type) || type == BOOLOID || type == TEXTOID || type == BYTEAOID ||
		   type == JSONBOID;
}

static bool
object_has_cell(const Layout *layout, const LayoutColumn *column, const Cell *cell)
{
	return bytes_equal(cell->family, column->family) &&
		   bytes_has_prefix(cell->qualifier, column->qualifier) &&
		   !layout_is_marker(layout, cell) && !layout_is_counters(layout, cell);
}

/* The row's cells that belong to the column. */
Row
object_cells(const Layout *layout, const LayoutColumn *column, const Row *row)
{
	Row cells = {row->key, palloc(row->ncells * sizeof(Cell))};

	for (int i = 0; i < row->ncells; i++)
	{
		if (object_has_cell(layout, column, &row->cells[i]))
			cells.cells[cells.ncells++] = row->cells[i];
	}
	return cells;
}

static JsonbValue
json_string(char *text)
{
	return (JsonbValue){jbvString, .val.string = {(int) strlen(text), text}};
}

static JsonbValue
json_of_value(Oid type, Datum value)
{
	JsonbValue json = {jbvNumeric};

	if (type == TEXTOID)
		return json_string(TextDatumGetCString(value));
	if (type == BYTEAOID)
	{
		Bytes bytes = bytes_of_varlena(value);
		char *hex = palloc0(2 * (Size) bytes.len + 3);

		hex_encode((const char *) bytes.data, bytes.len, stpcpy(hex, "\\x"));
		return json_string(hex);
	}
	if (type == BOOLOID)
		return (JsonbValue){jbvBool, .val.boolean = DatumGetBool(value)};
	if (type == JSONBOID)
	{
		if (!JsonbExtractScalar(&DatumGetJsonbP(value)->root, &json))
			JsonbToJsonbValue(DatumGetJsonbP(value), &json);
		return json;
	}

	if (type != NUMERICOID)
		value = DirectFunctionCall3(numeric_in, CStringGetDatum(number_to_text(type, value)),
									ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	json.val.numeric = DatumGetNumeric(value);

	/* As to_jsonb has it. */
	if (numeric_is_nan(json.val.numeric) || numeric_is_inf(json.val.numeric))
		return json_string(number_to_text(NUMERICOID, value));
	return json;
}

static JsonbValue
json_of_cell(const Field *field, const Cell *cell)
{
	bool isnull;
	Datum value = value_decode_present(field->conversion, cell->value, &isnull);

	return isnull ? (JsonbValue){jbvNull} : json_of_value(field->conversion->type, value);
}

/* NULL if there are no cells.  *current follows them, for an error's context. */
Datum
object_decode(const Field *field, Row cells, const Cell **current, bool *isnull)
{
	JsonbParseState *state = NULL;

	*isnull = cells.ncells == 0;
	if (*isnull)
		return (Datum) 0;
	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < cells.ncells; i++)
	{
		const Cell *cell = *current = &cells.cells[i];
		Bytes rest =
			bytes_slice(cell->qualifier, field->column->qualifier.len, cell->qualifier.len);
		JsonbValue name = json_string(text_from_utf8(rest));
		JsonbValue json = json_of_cell(field, cell);

		CHECK_FOR_INTERRUPTS();
		pushJsonbValue(&state, WJB_KEY, &name);
		pushJsonbValue(&state, WJB_VALUE, &json);
	}
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

static Datum
value_of_json(Oid type, Bytes name, JsonbValue *json)
{
	char *text = NULL;
	Oid parameter;
	Oid input;

	if (type == JSONBOID)
		return JsonbPGetDatum(JsonbValueToJsonb(json));
	if (json->type == jbvBool && type == BOOLOID)
		return BoolGetDatum(json->val.boolean);
	if (json->type == jbvNumeric && type_is_number(type))
		text = number_to_text(NUMERICOID, NumericGetDatum(json->val.numeric));
	else if (json->type == jbvString)
		text = pnstrdup(json->val.string.val, json->val.string.len);

	if (text == NULL || (json->type == jbvString && type != TEXTOID && type != BYTEAOID &&
						 strcmp(text, "NaN") != 0 && strstr(text, "Infinity") == NULL))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("member %s is a JSON %s, but the column's values are of type %s",
					   describe_text(name), JsonbTypeName(json), format_type_be(type)),
				json->type == jbvNull
					? errhint("To delete a cell, leave its member out, as jsonb_strip_nulls does.")
					: errhint("Convert the value, or set the column's option value_type; with "
							  "jsonb, it takes any value."));
	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, text, parameter, -1);
}

static bool
reads_as(const Field *field, const Cell *cell, JsonbValue *json)
{
	JsonbValue own = json_of_cell(field, cell);

	return datum_image_eq(JsonbPGetDatum(JsonbValueToJsonb(&own)),
						  JsonbPGetDatum(JsonbValueToJsonb(json)), false, -1);
}

/* A member that the old row has already keeps its bytes, which may be spelled otherwise. */
Row
object_encode(const Field *field, Datum object, const Row *old)
{
	JsonbContainer *root = &DatumGetJsonbP(object)->root;
	JsonbIterator *members = JsonbIteratorInit(root);
	Row cells = NO_ROW;
	StringInfoData value;
	JsonbValue json;

	if (!JsonContainerIsObject(root))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("value is not a JSON object"),
				errdetail("Each member of an object is stored as a cell."));
	initStringInfo(&value);
	cells.cells = palloc(JsonContainerSize(root) * sizeof(Cell));
	JsonbIteratorNext(&members, &json, true);
	while (JsonbIteratorNext(&members, &json, true) == WJB_KEY)
	{
		Bytes name = text_to_utf8(bytes_make(json.val.string.val, json.val.string.len));
		Cell *cell = &cells.cells[cells.ncells++];
		const Cell *before;

		CHECK_FOR_INTERRUPTS();
		JsonbIteratorNext(&members, &json, true);
		*cell = (Cell){field->column->family, bytes_joined(field->column->qualifier, name),
					   NO_BYTES, SERVER_TIME};
		before = row_search_cell(old, cell);
		resetStringInfo(&value);
		if (before && reads_as(field, before, &json))
			append_bytes(&value, before->value);
		else
			value_encode(field->conversion, value_of_json(field->conversion->type, name, &json),
						 &value);
		cell->value = bytes_copy(bytes_of_buffer(&value));
	}
	row_sort_cells(&cells);
	return cells;
}
