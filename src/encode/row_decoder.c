/*
 * row_decoder.c
 *		From an HBase row to the values of some of its columns.
 *
 * Cells arrive sorted by name.  The fields are sorted alike, so one pass matches them.
 */
#include "postgres.h"

#include "src/encode/cell_object.h"
#include "src/encode/compound.h"
#include "src/encode/describe.h"
#include "src/encode/ordinal.h"
#include "src/encode/plain_type.h"
#include "src/encode/row_decoder.h"
#include "src/encode/row_key.h"

struct RowDecoder
{
	const Layout *layout;
	const char *table_name;
	List *key_fields;
	List *cell_fields;
	List *other_fields;
	Bytes *key_parts;

	/* Where we are, for an error's context. */
	const Row *row;
	const Field *field;
	const Cell *cell; /* or NULL */
};

static int
compare_cell_names(const ListCell *a, const ListCell *b)
{
	const LayoutColumn *left = ((const Field *) lfirst(a))->column;
	const LayoutColumn *right = ((const Field *) lfirst(b))->column;
	Cell cell = {.family = left->family, .qualifier = left->qualifier};

	return cell_compare_name(&cell, right->family, right->qualifier);
}

RowDecoder *
row_decoder_create(const Layout *layout, List *fields, const char *table_name)
{
	RowDecoder *decoder = palloc0(sizeof(RowDecoder));
	ListCell *lc;

	decoder->layout = layout;
	decoder->table_name = table_name;
	decoder->key_parts = palloc(layout->key_length * sizeof(Bytes));
	foreach(lc, fields)
	{
		Field *field = lfirst(lc);

		if (column_is_key(field->column))
			decoder->key_fields = lappend(decoder->key_fields, field);
		else if (column_is_cell(field->column))
			decoder->cell_fields = lappend(decoder->cell_fields, field);
		else
			decoder->other_fields = lappend(decoder->other_fields, field);
	}
	list_sort(decoder->cell_fields, compare_cell_names);
	return decoder;
}

static void
decoding_context(void *argument)
{
	const RowDecoder *decoder = argument;
	const Cell *cell = decoder->cell;

	errcontext("column \"%s\" of foreign table \"%s\", row key %s", decoder->field->name,
			   decoder->table_name, describe_row_key(decoder->layout, decoder->row->key));
	if (!decoder->layout->is_plain || cell == NULL ||
		ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
		return;
	if (decoder->field->column->role == ROLE_OBJECT)
		errhint("Cell %s has %d bytes, and looks like %s. The option value_type 'bytea' reads any "
				"value, and layout "
				"'cells' any qualifier.",
				describe_cell(cell), cell->value.len, likely_encoding(cell->value));
	else
		errhint_plural("Cell %s has %d byte, and looks like %s.",
					   "Cell %s has %d bytes, and looks like %s.", cell->value.len,
					   describe_cell(cell), cell->value.len, likely_encoding(cell->value));
}

static void
report_misshapen_key(const RowDecoder *decoder, int found)
{
	const Layout *layout = decoder->layout;
	const Bytes key = decoder->row->key;

	if (layout->is_plain)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			found < layout->key_length
				? errmsg("row key does not have all of column \"%s\"", layout->key[found]->name)
				: errmsg("row key goes on after the last key column"),
			errdetail_plural("It has %d byte: %s.", "It has %d bytes: %s.", key.len, key.len,
							 describe_text(key)),
			errhint("Check the options primary_key, key_separator, encoding and width. A single "
					"key column of type bytea reads any key."));
	if (found < layout->key_length)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("row key ends in the middle of Phoenix column \"%s\"", layout->key[found]->name),
			errdetail("The row key is %s.", bytes_to_hex(key)),
			errhint("Another program may have written the row in another format."));
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("row key goes on after the last key column"),
			errdetail("A lookup would look for the row in another salt bucket."),
			errhint("If a view that was dropped wrote the row, create the view again."));
}

static void
decode_key(RowDecoder *decoder, Datum *values, bool *nulls)
{
	const Layout *layout = decoder->layout;
	Bytes rest;
	int found = row_key_split(layout, decoder->row->key, decoder->key_parts, &rest);
	ListCell *lc;

	foreach(lc, decoder->key_fields)
	{
		const Field *field = decoder->field = lfirst(lc);
		int position = field->column->key_position;

		if (position >= found || (rest.len > 0 && !layout->keys_may_go_on))
			report_misshapen_key(decoder, found);
		values[field->position] = value_decode_present(
			field->conversion, decoder->key_parts[position], &nulls[field->position]);
		if (nulls[field->position] && layout->is_plain && key_part_is_never_null(layout, position))
			report_misshapen_key(decoder, position);
	}
}

static Bytes
unpack_field(const Field *field, Bytes cell_value)
{
	Compound packed;
	PackedSlot slot;

	if (!packed_open(cell_value, &packed) ||
		!packed_slot(&packed, field->column->packed_slot, &slot))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("stored bytes are not a valid packed cell"),
				errdetail("Found %d bytes: %s.", cell_value.len, bytes_to_hex(cell_value)),
				errhint("If Phoenix 4.13 or older wrote the row, upsert it again."));
	return slot.present ? slot.value : field->default_value;
}

static inline Bytes
bytes_in_cell(const Field *field, const Cell *cell)
{
	if (cell == NULL)
		return field->default_value;
	return field->column->packed_slot == NOT_PACKED ? cell->value
													: unpack_field(field, cell->value);
}

/* What a field outside the key has in a row, or its default. */
Bytes
field_stored_bytes(const Field *field, const Row *row)
{
	return bytes_in_cell(field,
						 row_find_cell(row, field->column->family, field->column->qualifier));
}

static void
decode_cells(RowDecoder *decoder, Datum *values, bool *nulls)
{
	const Cell *cell = decoder->row->cells;
	const Cell *end = cell + decoder->row->ncells;
	ListCell *lc;

	foreach(lc, decoder->cell_fields)
	{
		const Field *field = decoder->field = lfirst(lc);
		const LayoutColumn *column = field->column;
		int order = 1;

		while (cell < end &&
			   (order = cell_compare_name(cell, column->family, column->qualifier)) < 0)
			cell++;
		decoder->cell = order == 0 ? cell : NULL;
		values[field->position] = (order == 0 ? value_decode_present : value_decode)(
			field->conversion, bytes_in_cell(field, decoder->cell), &nulls[field->position]);
	}
}

/* As the field would have it stored.  A pending write has no time yet. */
static Bytes
bytes_of_time(const Field *field, const Cell *cell)
{
	StringInfoData time;

	if (cell == NULL || cell->timestamp == SERVER_TIME)
		return NO_BYTES;
	initStringInfo(&time);
	ordinal_encode(field->column->type.scalar, cell->timestamp, &time);
	return bytes_of_buffer(&time);
}

static Datum
decode_other(RowDecoder *decoder, const Field *field, bool *isnull)
{
	const LayoutColumn *column = field->column;
	const Row *row = decoder->row;
	Bytes bytes;

	decoder->cell = NULL;
	switch (column->role)
	{
		case ROLE_OBJECT:
			return object_decode(field, object_cells(decoder->layout, column, row), &decoder->cell,
								 isnull);
		case ROLE_TIME:
			bytes = bytes_of_time(field, row_find_cell(row, column->family, column->qualifier));
			break;
		case ROLE_ROW_KEY:
			bytes = row->key;
			break;
		case ROLE_FAMILY:
			bytes = row->cells->family;
			break;
		case ROLE_QUALIFIER:
			bytes = row->cells->qualifier;
			break;
		case ROLE_CELL_TIME:
			bytes = bytes_of_time(field, row->cells);
			break;
		default:
			decoder->cell = row->cells;
			bytes = row->cells->value;
			break;
	}
	return value_decode_present(field->conversion, bytes, isnull);
}

/* Sets only the fields' own positions in the arrays.  In a layout by cell, the row has one. */
void
row_decode(RowDecoder *decoder, const Row *row, Datum *values, bool *nulls)
{
	ErrorContextCallback context = {error_context_stack, decoding_context, decoder};
	ListCell *lc;

	decoder->row = row;
	decoder->cell = NULL;
	error_context_stack = &context;
	if (decoder->key_fields)
		decode_key(decoder, values, nulls);
	decode_cells(decoder, values, nulls);
	foreach(lc, decoder->other_fields)
	{
		const Field *field = decoder->field = lfirst(lc);

		values[field->position] = decode_other(decoder, field, &nulls[field->position]);
	}
	error_context_stack = context.previous;
}

/* For selecting its cell and reading its bytes, but not for decoding. */
Field *
field_of_column(const LayoutColumn *column)
{
	Field *field = palloc0(sizeof(Field));

	field->column = column;
	return field;
}
