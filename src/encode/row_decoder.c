/*
 * row_decoder.c
 *		From an HBase row to the values of some of its columns.
 *
 * Cells arrive sorted by name.  The fields are sorted alike, so one pass matches them.
 */
#include "postgres.h"

#include "src/encode/compound.h"
#include "src/encode/describe.h"
#include "src/encode/row_decoder.h"
#include "src/encode/row_key.h"

struct RowDecoder
{
	const Layout *layout;
	const char *table_name;
	List *key_fields;
	List *cell_fields;
	Bytes *key_parts;

	/* Where we are, for an error's context. */
	const Row *row;
	const Field *field;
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
		else
			decoder->cell_fields = lappend(decoder->cell_fields, field);
	}
	list_sort(decoder->cell_fields, compare_cell_names);
	return decoder;
}

static void
decoding_context(void *argument)
{
	const RowDecoder *decoder = argument;

	errcontext("column \"%s\" of foreign table \"%s\", row key %s", decoder->field->name,
			   decoder->table_name, describe_row_key(decoder->layout, decoder->row->key));
}

static void
decode_key(RowDecoder *decoder, Datum *values, bool *nulls)
{
	Bytes rest;
	int found = row_key_split(decoder->layout, decoder->row->key, decoder->key_parts, &rest);
	ListCell *lc;

	foreach(lc, decoder->key_fields)
	{
		const Field *field = decoder->field = lfirst(lc);

		if (field->column->key_position >= found)
			ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
					errmsg("row key ends in the middle of Phoenix column \"%s\"",
						   decoder->layout->key[found]->name),
					errdetail("The row key is %s.", bytes_to_hex(decoder->row->key)),
					errhint("Another program may have written the row in another format."));
		if (rest.len > 0 && !decoder->layout->keys_may_go_on)
			ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
					errmsg("row key goes on after the last key column"),
					errdetail("A lookup would look for the row in another salt bucket."),
					errhint("If a view that was dropped wrote the row, create the view again."));
		values[field->position] =
			value_decode(field->conversion, decoder->key_parts[field->column->key_position],
						 &nulls[field->position]);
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
		values[field->position] =
			value_decode(field->conversion, bytes_in_cell(field, order == 0 ? cell : NULL),
						 &nulls[field->position]);
	}
}

/* Sets only the fields' own positions in the arrays. */
void
row_decode(RowDecoder *decoder, const Row *row, Datum *values, bool *nulls)
{
	ErrorContextCallback context = {error_context_stack, decoding_context, decoder};

	decoder->row = row;
	error_context_stack = &context;
	if (decoder->key_fields)
		decode_key(decoder, values, nulls);
	decode_cells(decoder, values, nulls);
	error_context_stack = context.previous;
}
