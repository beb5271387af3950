/*
 * index_entry.c
 *		Between the entries of a Phoenix index and the rows of its table.
 *
 * An entry is turned into the row that the table would have sent, so that nothing above needs to
 * know of indexes.
 */
#include "postgres.h"

#include "src/catalog/dialect.h"
#include "src/encode/index_value.h"
#include "src/encode/row_encoder.h"
#include "src/encode/row_key.h"
#include "src/scan/index_entry.h"

struct EntryCodec
{
	const TableIndex *index;
	const Layout *table;
	RowEncoder *encoder;
	List *copies; /* of Field: the index's columns for those of the table's cells that are read */
	List *key_fields; /* of Field: the table's cells in the index's key */
	Bytes *entry_parts;
	Bytes *row_parts;
	ColumnValue *values;
};

/* The table's cells that are in the index's key. */
List *
index_key_fields(const Layout *index, const Layout *table)
{
	List *fields = NIL;

	for (int i = 0; i < index->key_length; i++)
	{
		const LayoutColumn *source = index->key[i]->source;

		if (column_is_key(source))
			continue;
		fields = lappend(fields, field_of_column(source));
		if (source->default_sql)
			((Field *) llast(fields))->default_value = dialect_default_value(table, source);
	}
	return fields;
}

/* The fields are those to give entry_as_row, and the index must have them all. */
EntryCodec *
entry_codec_create(const TableIndex *index, const Layout *table, List *fields)
{
	EntryCodec *codec = palloc0(sizeof(EntryCodec));
	ListCell *lc;

	codec->index = index;
	codec->table = table;
	codec->encoder = row_encoder_create(table);
	codec->key_fields = index_key_fields(index->layout, table);
	codec->entry_parts = palloc(index->layout->key_length * sizeof(Bytes));
	codec->row_parts = palloc(table->key_length * sizeof(Bytes));
	codec->values = palloc0(table->ncolumns * sizeof(ColumnValue));
	foreach(lc, fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (!column_is_key(column))
			codec->copies = lappend(codec->copies, field_of_column(index_copy_of(index, column)));
	}
	return codec;
}

/* The index's columns to read. */
List *
entry_codec_fields(const EntryCodec *codec)
{
	return codec->copies;
}

static void
report_malformed(const EntryCodec *codec, Bytes entry_key)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("index \"%s\" of Phoenix table \"%s\" has a malformed entry", codec->index->name,
				   codec->table->full_name),
			errdetail("Its key is %s.", bytes_to_hex(entry_key)),
			errhint("Rebuild the index with Phoenix's ALTER INDEX."));
}

static void
split_entry_key(EntryCodec *codec, Bytes entry_key)
{
	const Layout *layout = codec->index->layout;
	Bytes rest;

	if (row_key_split(layout, entry_key, codec->entry_parts, &rest) < layout->key_length)
		report_malformed(codec, entry_key);
}

/* A part of the key that was last split, as the table stores it. */
static Bytes
source_bytes(const EntryCodec *codec, const LayoutColumn *part, Bytes entry_key)
{
	Bytes value;

	if (!index_part_decode(part, column_flip(part, codec->entry_parts[part->key_position]), &value))
		report_malformed(codec, entry_key);
	return column_flip(part->source, value);
}

Bytes
entry_row_key(EntryCodec *codec, Bytes entry_key)
{
	const Layout *layout = codec->index->layout;
	StringInfoData key;

	split_entry_key(codec, entry_key);
	for (int i = 0; i < layout->key_length; i++)
	{
		const LayoutColumn *part = layout->key[i];

		if (column_is_key(part->source))
			codec->row_parts[part->source->key_position] = source_bytes(codec, part, entry_key);
	}
	initStringInfo(&key);
	row_key_build(codec->table, codec->row_parts, 0, &key);
	return bytes_of_buffer(&key);
}

/*
 * Whether the entry is known to agree with its row.  A local one is written together with it.  A
 * global one is marked, but up to Phoenix 5.2.1 keeps the old cell of a value that became NULL.
 */
bool
entry_is_verified(const EntryCodec *codec, const Row *entry)
{
	const Layout *layout = codec->index->layout;
	const Cell *mark = row_find_cell(entry, layout->empty_family, layout->empty_qualifier);

	if (codec->index->is_local)
		return true;
	if (mark == NULL || !bytes_equal(mark->value, bytes_of_string(ENTRY_VERIFIED)))
		return false;
	for (int i = 0; i < entry->ncells; i++)
	{
		if (entry->cells[i].timestamp < mark->timestamp)
			return false;
	}
	return true;
}

/* It may point into the entry. */
Row
entry_as_row(EntryCodec *codec, const Row *entry)
{
	Bytes key = entry_row_key(codec, entry->key);
	ListCell *lc;

	foreach(lc, codec->copies)
	{
		const Field *field = lfirst(lc);
		const LayoutColumn *copy = field->column;

		codec->values[column_index(codec->table, copy->source)] = (ColumnValue){
			VALUE_GIVEN,
			column_is_key(copy)
				? source_bytes(codec, copy, entry->key)
				: column_flip(copy->source, column_flip(copy, field_stored_bytes(field, entry)))};
	}
	return row_apply(NO_ROW, row_encode(codec->encoder, key, codec->values, &NO_ROW));
}

/* Whether the row that the entry leads to would have that entry now, and no other. */
bool
entry_is_of_row(EntryCodec *codec, Bytes entry_key, const Row *row)
{
	const Layout *layout = codec->index->layout;
	ListCell *lc;

	split_entry_key(codec, entry_key);
	foreach(lc, codec->key_fields)
	{
		const Field *field = lfirst(lc);
		const LayoutColumn *part = layout->key[layout_key_position(layout, field->column)];

		if (!index_part_holds(part, column_flip(part, codec->entry_parts[part->key_position]),
							  column_flip(field->column, field_stored_bytes(field, row))))
			return false;
	}
	return true;
}

/*
 * False if the row's entry is surely not among an index's keys.  The row may have more cells in
 * HBase unless it is whole.
 */
bool
index_keys_may_hold_row(const KeyPlan *keys, const Row *row, bool is_whole)
{
	const KeySet *set = keys->set;

	while (set->nsteps > 0)
	{
		const LayoutColumn *part = keys->layout->key[set->part];
		Field field = {part->source};

		if (column_is_key(part->source) || part->source->default_sql ||
			!index_part_is_exact(part) || part->is_recoded ||
			((!is_whole || part->type.holds_empty) && field_stored_bytes(&field, row).len == 0))
			return true;
		set = key_set_rest(
			set,
			index_part_encode(part, column_flip(part->source, field_stored_bytes(&field, row))));
	}
	return set == &all_keys;
}
