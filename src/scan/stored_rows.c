/*
 * stored_rows.c
 *		A table's rows as HBase has them, be they rows of its own or parts of a group's.
 */
#include "postgres.h"

#include "src/encode/member_key.h"
#include "src/group/counters.h"
#include "src/pushdown/projection.h"
#include "src/scan/stored_rows.h"

/* Queues the first requests.  Unless the query asks for an order, that of the keys has the salt
 * first.  The ranges must last, and it ends with the current memory context. */
StoredRows *
stored_rows_start(const RemoteTable *table, const ReadPlan *plan, HBaseQuery query,
				  bool in_key_order, const KeyRanges *ranges, ReadCounts *counts)
{
	const Layout *layout = table->layout;
	StoredRows *rows = palloc(sizeof(StoredRows));
	KeyRanges row_keys = layout->root ? member_row_ranges(layout, ranges) : *ranges;
	List *lanes = lanes_for_ranges(layout, &row_keys, query.in_order);

	query.in_order = query.in_order || in_key_order;
	*rows = (StoredRows){
		merge_start(table->connection->client, &query, lanes, plan->max_requests, counts),
		.layout = layout, .ranges = ranges, .by_counters = plan->by_counters, .weight = 1};
	if (!query.pieces_adjoin)
		return rows;
	layout = plan->by_counters ? layout->parent : layout;
	rows->group = group_reader_create(
		rows->merge, &query, layout->root && list_length(query.families) == 1 && !plan->has_riders);
	rows->cursor = member_cursor_create(rows->group, layout);
	return rows;
}

static const Row *
count_children(StoredRows *rows, const Row *parent)
{
	const Layout *layout = rows->layout;

	rows->weight = counter_of(layout->parent, parent, layout->member_id).rows;
	if (rows->weight == 0)
		return NULL;
	rows->counted =
		(Row){layout->parent->root ? parent->key : member_key(layout, (MemberPlace){parent->key}),
			  parent->cells, 1};
	return &rows->counted;
}

const Row *
stored_rows_next_in_group(StoredRows *rows)
{
	for (;;)
	{
		const Row *row = member_cursor_next(rows->cursor);

		if (row == NULL && !group_reader_advance(rows->group))
			return NULL;
		if (row == NULL)
			member_cursor_start(rows->cursor, NO_BYTES);
		else if (rows->by_counters)
			row = count_children(rows, row);

		/* A range may end within an HBase row. */
		if (row && key_ranges_contain(rows->ranges, row->key))
			return row;
	}
}
