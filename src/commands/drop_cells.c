/*
 * drop_cells.c
 *		Deleting what a table has stored for a column.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/commands/ddl.h"
#include "src/commands/drop_cells.h"
#include "src/encode/member_key.h"
#include "src/hbase/reader.h"
#include "src/hbase/writer.h"

#define BATCH_CELLS 2000

/* An object shows the cells of named columns, which outlive it. */
static bool
is_still_used(const Layout *remaining, const Cell *cell)
{
	for (int i = 0; i < remaining->ncolumns; i++)
	{
		const LayoutColumn *column = &remaining->columns[i];

		if (column_is_cell(column) &&
			cell_compare_name(cell, column->family, column->qualifier) == 0)
			return true;
	}
	return layout_is_marker(remaining, cell) || layout_is_counters(remaining, cell);
}

/* Each marker has the time of its cell, so that it hides nothing that is written later. */
static Mutation *
deletion_of(const Layout *remaining, const LayoutColumn *column, const Row *row)
{
	Mutation *mutation = palloc(sizeof(Mutation));
	Row *markers = &mutation->changes;

	*mutation = (Mutation){{bytes_copy(row->key), palloc(row->ncells * sizeof(Cell))},
						   SERVER_TIME,
						   .cells_have_times = true};
	for (int i = 0; i < row->ncells; i++)
	{
		const Cell *cell = &row->cells[i];

		if (remaining->root ? bytes_equal(qualifier_number(cell->qualifier), column->qualifier)
							: bytes_has_prefix(cell->qualifier, column->qualifier) &&
								  !is_still_used(remaining, cell))
			markers->cells[markers->ncells++] =
				(Cell){bytes_copy(cell->family), bytes_copy(cell->qualifier), NO_BYTES,
					   cell->timestamp, CELL_DELETED};
	}
	return mutation;
}

/* "remaining" is the layout without the column. */
void
drop_cells(HBaseClient *client, const Layout *remaining, const LayoutColumn *column)
{
	MemoryContext batch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw batch", ALLOCSET_DEFAULT_SIZES);
	HBaseQuery query = {remaining->hbase_table, .in_order = true, .scans_only = true,
						.reads_all = true};
	Mutation **mutations = palloc(BATCH_CELLS * sizeof(Mutation *));
	Writer *writer = writer_create(client, query.table, DDL_MAX_REQUESTS);
	MemoryContext caller;
	const Row *row;
	Reader *reader;

	query_add_family(&query, column->family)->whole = true;
	query.in_pieces = query.without_values = remaining->root != NULL;
	if (remaining->root == NULL)
		query_limit_qualifiers(
			&query, (KeyRange){column->qualifier, column->role == ROLE_OBJECT
													  ? bytes_past_prefix(column->qualifier)
													  : key_successor(column->qualifier)});
	reader = reader_start(client, &query, key_ranges_of(EVERY_KEY), DDL_MAX_REQUESTS, NULL);
	caller = MemoryContextSwitchTo(batch);
	do
	{
		int count = 0;

		for (int cells = 0; cells < BATCH_CELLS && (row = reader_next(reader)) != NULL;
			 cells += row->ncells)
		{
			mutations[count] = deletion_of(remaining, column, row);
			count += mutations[count]->changes.ncells > 0;
		}
		writer_send_until_applied(writer, mutations, count);
		MemoryContextReset(batch);
	} while (row != NULL);
	MemoryContextSwitchTo(caller);
	reader_end(reader);
}
