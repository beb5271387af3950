/*
 * shaper.c
 *		From the tuples of a statement to the values of a remote table's columns, and back.
 *
 * The remote table's constraints are enforced here, since its servers enforce none.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "utils/datum.h"
#include "utils/timestamp.h"

#include "src/catalog/plain_table.h"
#include "src/encode/cell_object.h"
#include "src/encode/describe.h"
#include "src/encode/ordinal.h"
#include "src/encode/row_key.h"
#include "src/write/shaper.h"

static void
preset(Shaper *shaper, const LayoutColumn *column, ValueSource source, Bytes stored)
{
	shaper->presets[column_index(shaper->target->layout, column)] = (ColumnValue){source, stored};
	shaper->fills_in = true;
}

static Bytes
tenant_as_stored(const RemoteTable *table)
{
	return table->layout->key[0]->descending ? bytes_inverted(table->tenant) : table->tenant;
}

static void
find_presets(Shaper *shaper)
{
	const RemoteTable *table = shaper->target->table;
	const Layout *layout = table->layout;
	List *constants = table->view_filter ? view_constants(table->view_filter) : NIL;
	ListCell *lc;

	shaper->presets = palloc0(layout->ncolumns * sizeof(ColumnValue));
	shaper->fills_in = layout->row_timestamp != NULL;
	for (int i = 0; i < layout->key_length; i++)
	{
		if (layout->key[i]->default_sql)
			preset(shaper, layout->key[i], VALUE_IMPLIED,
				   dialect_default_value(layout, layout->key[i]));
	}
	if (layout->by_cell && layout->default_family_name)
		preset(shaper, layout_column_of_role(layout, ROLE_FAMILY), VALUE_GIVEN,
			   name_to_utf8(layout->default_family_name));
	foreach(lc, constants)
	{
		const ViewConstant *constant = lfirst(lc);

		preset(shaper, constant->column, VALUE_GIVEN, constant->stored);
	}
	if (table->tenant.len > 0)
		preset(shaper, layout->key[0], VALUE_GIVEN, tenant_as_stored(table));
}

Shaper *
shaper_create(Target *target, TupleDesc descriptor, const Bitmapset *named)
{
	const RemoteTable *table = target->table;
	Shaper *shaper = palloc0(sizeof(Shaper));
	ListCell *lc;

	shaper->target = target;
	shaper->descriptor = descriptor;
	shaper->named = named;
	find_presets(shaper);
	foreach(lc, table->fields)
	{
		Field *field = lfirst(lc);

		if (field == NULL || !bms_is_member(field->position + 1, table->ready))
			continue;
		shaper->fields = lappend(shaper->fields, field);
		if (field->column->role != ROLE_VALUE)
			shaper->fills_in = true;
		if (field->column->default_sql && !bms_is_member(field->position + 1, named))
			shaper->fills_in = true;
	}
	shaper->decoder = row_decoder_create(table->layout, shaper->fields, table->name);
	shaper->view = view_check_create(table);
	shaper->references = references_create(target);
	initStringInfo(&shaper->scratch);
	return shaper;
}

static bool
same_datum(const Shaper *shaper, const Field *field, Datum a, Datum b)
{
	Form_pg_attribute attribute = TupleDescAttr(shaper->descriptor, field->position);

	return datum_image_eq(a, b, attribute->attbyval, attribute->attlen);
}

static void
check_exact(const Shaper *shaper, const Field *field, Datum value, Bytes stored)
{
	const LayoutColumn *column = field->column;
	const Layout *layout = layout_of_part(shaper->target->layout, column->key_position);
	const Conversion *element =
		field->conversion->element ? field->conversion->element : field->conversion;
	bool isnull;

	if (column->type.scalar->is_padded &&
		(element->type != BPCHAROID || column->type.scalar->is_plain) &&
		!column->type.one_spelling &&
		!same_datum(shaper, field, value, value_decode(field->conversion, stored, &isnull)))
		ereport(ERROR, errcode(ERRCODE_STRING_DATA_LENGTH_MISMATCH),
				errmsg("value cannot be stored as %s", stored_type_name(&column->type)),
				errdetail("It would not read back the same, because of the type's padding."));

	if (column_is_key(column) && key_part_holds_separator(layout, column, stored))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key part %s holds the key separator %s", describe_text(stored),
					   describe_text(layout->key_separator)),
				errhint("Only a part of fixed width can; see the option width."));

	/* A zero byte would end the part early.  The last part has no end, unless it descends. */
	if (column_is_key(column) && !layout->is_delimited && !layout->root && !column->type.is_array &&
		stored_width(&column->type) == 0 &&
		(column->type.scalar->kind == KIND_TEXT || !key_part_is_last(layout, column)) &&
		bytes_find(stored, 0, column->descending ? 0xFF : 0x00) < stored.len)
		ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
				errmsg("a key part of varying length cannot hold a zero byte"));
}

typedef struct Place
{
	const Shaper *shaper;
	const Field *field;
} Place;

static void
encoding_context(void *argument)
{
	const Place *place = argument;

	errcontext("column \"%s\" of foreign table \"%s\"", place->field->name,
			   place->shaper->target->table->name);
}

static ColumnValue
encode_field(Shaper *shaper, const Field *field, TupleTableSlot *slot, const Row *old)
{
	Place place = {shaper, field};
	ErrorContextCallback context = {error_context_stack, encoding_context, &place};
	Datum value = slot->tts_values[field->position];
	ColumnRole role = field->column->role;
	Bytes stored;
	bool isnull;

	if (slot->tts_isnull[field->position])
		return (ColumnValue){VALUE_GIVEN};
	if (role == ROLE_TIME || role == ROLE_CELL_TIME || role == ROLE_ROW_KEY)
		ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
				errmsg("cannot write to column \"%s\" of foreign table \"%s\"", field->name,
					   shaper->target->table->name),
				role == ROLE_ROW_KEY ? errdetail("It is made from the columns in primary_key.")
									 : errdetail("HBase sets a cell's time when it is written."));

	error_context_stack = &context;
	resetStringInfo(&shaper->scratch);
	if (role == ROLE_OBJECT)
		row_serialize(&shaper->scratch, object_encode(field, value, old));
	else
		value_encode(field->conversion, value, &shaper->scratch);
	stored = bytes_copy(bytes_of_buffer(&shaper->scratch));
	check_exact(shaper, field, value, stored);

	/* A foreign table with the stored layout's types must be able to read it. */
	if (field->as_created)
		value_decode_present(field->as_created, stored, &isnull);
	if (role == ROLE_FAMILY)
		family_name_check(stored);
	error_context_stack = context.previous;

	/* Time is rounded to what the column can hold, and a numeric in a key loses its last zeros. */
	if (field->column->type.scalar->kind == KIND_MILLIS || field->column->type.one_spelling)
		shaper->fills_in = true;
	return (ColumnValue){VALUE_GIVEN, stored, true};
}

static void
check_null_bans(const Target *target, const ColumnValue *values)
{
	ListCell *lc;

	foreach(lc, target->upkeep->null_bans)
	{
		const NullBan *ban = lfirst(lc);
		bool ambiguous;
		const LayoutColumn *column =
			layout_find_column(target->layout, ban->family_name, ban->column_name, &ambiguous);
		const ColumnValue *value = column ? &values[column_index(target->layout, column)] : NULL;

		if (value && value->source != VALUE_OMITTED && value->stored.len == 0)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a null in column \"%s\" would damage index \"%s\"",
					   layout_local_name(column->name), ban->index_name),
				errdetail(
					"Phoenix cannot index a null in a column of fixed width that has a DEFAULT."));
	}
}

static void
check_values(const Shaper *shaper, const ColumnValue *values, bool is_new)
{
	const RemoteTable *table = shaper->target->table;
	const Layout *layout = table->layout;

	check_null_bans(shaper->target, values);
	if (table->tenant.len > 0 &&
		!bytes_equal(values[column_index(layout, layout->key[0])].stored, tenant_as_stored(table)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("new row of foreign table \"%s\" belongs to another tenant", table->name));
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];
		bool required =
			column->not_null ||
			(column_is_key(column) && (stored_width(&column->type) > 0 || layout->is_delimited));

		if (required && column_value_is_null(&values[i]) &&
			(values[i].source != VALUE_OMITTED || (is_new && column->default_sql == NULL)))
			ereport(
				ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg(
					"null value in column \"%s\" of relation \"%s\" violates not-null constraint",
					layout_local_name(column->name), table->name),
				column->not_null || !layout->is_plain
					? errdetail("The column is NOT NULL in %s table \"%s\".",
								layout_system_name(layout), layout->full_name)
					: errdetail("This part of the row key has no way to be null."));
	}
}

static Bytes
time_of_now(const LayoutColumn *column)
{
	int64 millis = hbase_time_now();
	StringInfoData stored;

	initStringInfo(&stored);
	ordinal_encode(column->type.scalar,
				   column->type.scalar->kind == KIND_TIMESTAMP ? millis * 1000 : millis, &stored);
	if (column->descending)
		invert_from(&stored, 0);
	return bytes_of_buffer(&stored);
}

/* A value that the statement did not name comes from a local default, or from a trigger. */
ColumnValue *
shape_new_row(Shaper *shaper, TupleTableSlot *slot)
{
	const Layout *layout = shaper->target->layout;
	Size size = layout->ncolumns * sizeof(ColumnValue);
	ColumnValue *values = memcpy(palloc(size), shaper->presets, size);
	ListCell *lc;

	slot_getallattrs(slot);
	foreach(lc, shaper->fields)
	{
		const Field *field = lfirst(lc);
		Form_pg_attribute attribute = TupleDescAttr(shaper->descriptor, field->position);
		bool named = bms_is_member(attribute->attnum, shaper->named);
		ColumnValue *value = &values[column_index(layout, field->column)];
		ColumnValue given = encode_field(shaper, field, slot, &NO_ROW);
		bool is_default = given.stored.len > 0 && bytes_equal(given.stored, field->default_value);

		if (!named && (column_value_is_null(&given) ||
					   (attribute->atthasdef && (value->source == VALUE_GIVEN || is_default))))
			continue;
		*value = given;
		if (!named && attribute->atthasdef && !attribute->attgenerated)
			value->source = VALUE_IMPLIED;
	}
	if (layout->row_timestamp &&
		values[column_index(layout, layout->row_timestamp)].source == VALUE_OMITTED)
		values[column_index(layout, layout->row_timestamp)] =
			(ColumnValue){VALUE_GIVEN, time_of_now(layout->row_timestamp)};
	check_values(shaper, values, true);
	return values;
}

static void
set_parts_of_cell(const Layout *layout, const Cell *cell, ColumnValue *values)
{
	const ColumnRole roles[] = {ROLE_FAMILY, ROLE_QUALIFIER, ROLE_CELL_VALUE};
	const Bytes parts[] = {cell->family, cell->qualifier, cell->value};

	for (int i = 0; i < lengthof(roles); i++)
		values[column_index(layout, layout_column_of_role(layout, roles[i]))] =
			(ColumnValue){VALUE_GIVEN, parts[i], true};
}

/*
 * The values to write, with all the key's parts.  One that has not changed keeps its bytes, which
 * may be finer than its declared type.
 */
ColumnValue *
shape_update(Shaper *shaper, TupleTableSlot *slot, const Row *old, bool *key_changed)
{
	const Layout *layout = shaper->target->layout;
	ColumnValue *values = palloc0(layout->ncolumns * sizeof(ColumnValue));
	Datum *old_values = palloc(shaper->descriptor->natts * sizeof(Datum));
	bool *old_nulls = palloc(shaper->descriptor->natts * sizeof(bool));
	Bytes *parts = palloc0(layout->key_length * sizeof(Bytes));
	Bytes rest;
	ListCell *lc;

	row_key_split(layout, old->key, parts, &rest);
	for (int i = 0; i < layout->key_length; i++)
		values[column_index(layout, layout->key[i])] = (ColumnValue){
			parts[i].len > 0 || layout_of_part(layout, i)->is_delimited ? VALUE_GIVEN
																		: VALUE_OMITTED,
			parts[i], parts[i].len == 0 && layout_of_part(layout, i)->is_delimited};
	if (layout->by_cell)
		set_parts_of_cell(layout, old->cells, values);
	row_decode(shaper->decoder, old, old_values, old_nulls);
	slot_getallattrs(slot);
	*key_changed = false;
	foreach(lc, shaper->fields)
	{
		const Field *field = lfirst(lc);
		const LayoutColumn *column = field->column;
		ColumnValue *value = &values[column_index(layout, column)];
		int at = field->position;

		if (old_nulls[at] != slot->tts_isnull[at] ||
			(!old_nulls[at] && !same_datum(shaper, field, old_values[at], slot->tts_values[at])))
		{
			*value = encode_field(shaper, field, slot, old);
			*key_changed =
				*key_changed ||
				(column_is_key(column) && !bytes_equal(value->stored, parts[column->key_position]));
		}
		else if (value->source == VALUE_OMITTED && column_is_cell(column) &&
				 bms_is_member(at + 1, shaper->named))
			*value = (ColumnValue){VALUE_GIVEN, field_stored_bytes(field, old), !old_nulls[at]};
	}
	if (*key_changed && rest.len > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot change the key of row %s", describe_row_key(layout, old->key)),
				errdetail("It was written through a view that has more key columns."));
	check_values(shaper, values, false);
	return values;
}

void
shaper_check_view(Shaper *shaper, const Row *image)
{
	const Layout *layout = shaper->target->layout;

	if (shaper->view && !view_check_admits(shaper->view, image))
		ereport(ERROR, errcode(ERRCODE_WITH_CHECK_OPTION_VIOLATION),
				errmsg("new row of foreign table \"%s\" is outside its Phoenix view",
					   shaper->target->table->name),
				errdetail("The view is %s.", layout->view_sql));
}

/* The values are in the current memory context. */
void
shaper_decode(Shaper *shaper, const Row *image, TupleTableSlot *slot)
{
	ExecClearTuple(slot);
	memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts * sizeof(bool));
	row_decode(shaper->decoder, image, slot->tts_values, slot->tts_isnull);
	ExecStoreVirtualTuple(slot);
}
