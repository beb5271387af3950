/*
 * stored_definition.c
 *		The definitions that HBase keeps for the tables that we created; see docs/formats.md.
 *
 * They are rows of a table, since reading a descriptor takes rights that a reader may lack.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "src/catalog/plain_table.h"
#include "src/catalog/stored_json.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/hbase/writer.h"

/* Stands for one that is gone, since a delete marker could hide the next. */
#define NO_DEFINITION "null"

static char *
layouts_table_for(const char *hbase_table)
{
	return psprintf("%.*s" LAYOUTS_TABLE, (int) (table_qualifier(hbase_table) - hbase_table),
					hbase_table);
}

static void
reading_context(void *hbase_table)
{
	errcontext("layout of HBase table \"%s\", as stored in table \"%s\"",
			   (const char *) hbase_table, layouts_table_for(hbase_table));
}

static Bytes
text_in(const Row *row, const char *qualifier)
{
	Bytes text = catalog_bytes(row, qualifier);

	return bytes_equal(text, bytes_of_string(NO_DEFINITION)) ? NO_BYTES : bytes_copy(text);
}

/* Only the texts, which may be ones that we cannot read. */
StoredDefinition
definition_read_text(HBaseClient *client, const char *hbase_table)
{
	StoredDefinition stored = {
		.witness = witness_create(layouts_table_for(hbase_table), LAYOUT_QUALIFIER)};
	Witness *witness = stored.witness;
	Bytes key = bytes_of_string(table_qualifier(hbase_table));
	const Row *row;
	Reader *reader;

	witness->table_is_missing = !hbase_table_exists(client, witness->query.table);
	if (witness->table_is_missing)
		return stored;
	query_add_cell(&witness->query, bytes_of_string(CATALOG_FAMILY),
				   bytes_of_string(INDEXES_QUALIFIER));
	witness_add_range(witness, (KeyRange){key, key_successor(key)});
	reader = reader_start(client, &witness->query, &witness->keys, 1, NULL);
	if ((row = reader_next(reader)) != NULL)
	{
		const Cell *cell =
			row_find_cell(row, bytes_of_string(CATALOG_FAMILY), bytes_of_string(LAYOUT_QUALIFIER));

		witness_note_row(witness, row);
		stored.text = text_in(row, LAYOUT_QUALIFIER);
		stored.indexes_text = text_in(row, INDEXES_QUALIFIER);
		if (cell)
			stored.edition =
				hash_bytes_extended(cell->value.data, cell->value.len, cell->timestamp);
	}
	reader_end(reader);
	return stored;
}

StoredDefinition
definition_read(HBaseClient *client, const char *hbase_table)
{
	ErrorContextCallback context = {error_context_stack, reading_context, (void *) hbase_table};
	StoredDefinition stored = definition_read_text(client, hbase_table);

	error_context_stack = &context;
	if (stored.text.len > 0)
		stored.definition = definition_of_json(stored_json_parse(stored.text), hbase_table);
	if (stored.definition && !definition_is_by_cell(stored.definition))
		stored.ruling = stored.definition;
	if (stored.ruling && stored.ruling->marker_family == NULL)
		stored_json_refuse("marker_family");
	if (stored.indexes_text.len > 0)
		stored.indexes = index_set_of_text(stored.indexes_text, hbase_table);
	error_context_stack = context.previous;
	return stored;
}

/* An empty "old" expects no cell. */
static bool
replace_cell(HBaseClient *client, const char *hbase_table, const char *qualifier, Bytes old,
			 Bytes new)
{
	Cell expected = {bytes_of_string(CATALOG_FAMILY), bytes_of_string(qualifier), old};
	Cell change = {expected.family, expected.qualifier,
				   new.len > 0 ? new : bytes_of_string(NO_DEFINITION)};
	Bytes key = bytes_of_string(table_qualifier(hbase_table));
	Mutation mutation = {{key, &change, 1},
						 SERVER_TIME,
						 .guard = old.len > 0 ? GUARD_CELLS : GUARD_ABSENT,
						 .expected = {key, &expected, 1}};
	Mutation *mutations = &mutation;
	Writer *writer = writer_create(client, layouts_table_for(hbase_table), 1);
	StoredDefinition now;

	writer_send(writer, &mutations, 1);
	writer_await_lost_requests(writer);
	if (mutation.outcome == OUTCOME_APPLIED)
		return true;
	now = definition_read_text(client, hbase_table);
	return bytes_equal(strcmp(qualifier, LAYOUT_QUALIFIER) == 0 ? now.text : now.indexes_text, new);
}

/* Either text may be empty, for none.  Raises the error if the stored one is no longer the old. */
void
definition_replace(HBaseClient *client, const char *hbase_table, const char *qualifier, Bytes old,
				   Bytes new)
{
	char *layouts = layouts_table_for(hbase_table);
	FamilyDescriptor family = {bytes_of_string(CATALOG_FAMILY)};
	Failure refusal;

	if (bytes_equal(old, new))
		return;
	if (!hbase_table_exists(client, layouts) &&
		!hbase_create_table(client, layouts, &(TableDescriptor){list_make1(&family)}, NIL,
							&refusal) &&
		refusal.sqlstate != ERRCODE_DUPLICATE_TABLE)
		hbase_report_failure(client, layouts, &refusal);

	if (!replace_cell(client, hbase_table, qualifier, old, new) &&
		(old.len > 0 ||
		 !replace_cell(client, hbase_table, qualifier, bytes_of_string(NO_DEFINITION), new)))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not store the layout of HBase table \"%s\"", hbase_table),
				errdetail("Another session has changed it, or the request was lost."),
				errhint("Call the function again."));
}
