/*
 * value_targets.c
 *		Targets for stored values, rows and the entries of indexes.
 */
#include "postgres.h"

#include "parser/parse_type.h"
#include "utils/lsyscache.h"

#include "src/base/compat.h"
#include "src/catalog/remote_table.h"
#include "src/encode/describe.h"
#include "src/index/entry.h"
#include "src/index/stamp.h"
#include "src/scan/index_entry.h"
#include "test/fuzz/fuzz.h"

/* Printing a value shows whether it is well formed. */
static void
print_value(const Conversion *conversion, Datum value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(conversion->type, &output, &is_varlena);
	OidOutputFunctionCall(output, value);
}

/* The subject is a Phoenix type, an order and a PostgreSQL type, such as "DATE|DESC|date". */
static void *
prepare_conversion(const char *subject, List **seeds)
{
	char *rest = pstrdup(subject);
	char *stored_name = strsep(&rest, "|");
	bool descending = strcmp(strsep(&rest, "|"), "DESC") == 0;
	Conversion *conversion = NULL;
	StoredType stored;
	Oid type;
	int32 typmod;

	compat_parse_type(rest, &type, &typmod);
	if (stored_type_parse(stored_name, &stored))
		conversion = conversion_create(&stored, descending, type, typmod);
	if (conversion == NULL)
		elog(ERROR, "there is no conversion \"%s\"", subject);
	return conversion;
}

static void
run_value(void *conversion, Bytes input)
{
	StringInfoData again;
	Datum value;
	bool isnull;

	value_is_well_formed(conversion, input);
	value = value_decode(conversion, input, &isnull);
	if (isnull)
		return;
	print_value(conversion, value);
	initStringInfo(&again);
	value_encode(conversion, value, &again);
}

static void *
prepare_table(const char *name, List **seeds)
{
	Oid relid = fuzz_relation(name);
	RemoteTable *table = remote_table_get(relid, GetUserId());

	for (int i = 1; i <= list_length(table->fields); i++)
		table_bind_attribute(table, i);
	remote_table_indexes(table);
	return table;
}

/* Each field by itself, so that the error of one does not hide the others from a short input. */
static void
decode_row(const RemoteTable *table, const Row *row, int first)
{
	int count = list_length(table->fields);
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	for (int i = 0; i < count; i++)
	{
		Field *field = list_nth(table->fields, (first + i) % count);

		row_decode(row_decoder_create(table->layout, list_make1(field), table->name), row, values,
				   nulls);
		if (!nulls[field->position])
			print_value(field->conversion, values[field->position]);
	}
}

static void
run_row(void *state, Bytes input)
{
	const RemoteTable *table = state;
	Row *row = row_of_input(input);

	describe_row_key(table->layout, row->key);
	decode_row(table, row, input.len);
}

/* The input serves both as a row of the table and as an entry. */
static void
read_colocated_entry(const RemoteTable *table, const ColocatedIndex *index, Row *stored)
{
	IndexEntry own = colocated_entry_if_any(index, stored);
	const Cell *cell = colocated_cell(index, stored);
	Bytes suffix = colocated_suffix(index, stored->key);
	Row row;

	if (own.key.len > 0 &&
		!bytes_equal(colocated_row_key(index, colocated_suffix(index, own.key)), stored->key))
		fuzz_fail("an entry does not lead back to its row");
	if (cell == NULL)
	{
		stamp_value_time(row_take_stamp(stored).value);
		return;
	}
	colocated_row_key(index, suffix);
	if (!colocated_is_committed(cell))
		return;
	row = colocated_as_row(index, suffix, cell);
	decode_row(table, &row, 0);
}

static void
read_phoenix_entry(const RemoteTable *table, const TableIndex *index, const Row *entry)
{
	List *fields = index_covers(index, table->fields) ? table->fields : NIL;
	EntryCodec *codec = entry_codec_create(index, table->layout, fields);
	Row row;

	entry_is_verified(codec, entry);
	row = entry_as_row(codec, entry);
	entry_is_of_row(codec, entry->key, &row);
	decode_row(table, &row, 0);
}

/* The first byte chooses the index. */
static void
run_index_entry(void *state, Bytes input)
{
	const RemoteTable *table = state;
	Row *row = row_of_input(bytes_slice(input, 1, input.len));
	const TableIndex *index;

	if (input.len == 0 || table->indexes == NIL)
		return;
	index = list_nth(table->indexes, input.data[0] % list_length(table->indexes));
	if (index->colocated)
		read_colocated_entry(table, index->colocated, row);
	else
		read_phoenix_entry(table, index, row);
}

const FuzzTarget values_target = {"values", prepare_conversion, run_value};
const FuzzTarget rows_target = {"rows", prepare_table, run_row};
const FuzzTarget index_entries_target = {"index_entries", prepare_table, run_index_entry};
