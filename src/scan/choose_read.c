/*
 * choose_read.c
 *		From a scan's conditions and the values of their operands to a ReadPlan.
 *
 * The plan was made for a layout, settings and a transaction that may all have changed.  Whatever
 * it hoped for that HBase cannot do now is done here instead: by rechecking, sorting or adding up.
 */
#include "postgres.h"

#include "common/int.h"

#include "src/catalog/statistics.h"
#include "src/catalog/traits.h"
#include "src/connection/settings.h"
#include "src/encode/index_value.h"
#include "src/encode/row_key.h"
#include "src/phoenix/attributes.h"
#include "src/pushdown/measure.h"
#include "src/pushdown/member_plan.h"
#include "src/scan/cell_scan.h"
#include "src/scan/foreign_scan.h"
#include "src/scan/index_entry.h"

/*
 * The share of operation_timeout for which a coprocessor may be silent; HBase then ends the call.
 */
#define SILENCES_PER_TIMEOUT 16

/* A slow pace for a server to read its files at, since they may be compressed. */
#define SLOW_BYTES_PER_MS 20000

/* 0 if there is none.  A value that LIMIT will refuse is left for it to complain of. */
static int64
evaluate_limit(const PhxScanState *state)
{
	int64 sum = 0;
	ListCell *lc;

	foreach(lc, pushdown_enabled ? state->limit_terms : NIL)
	{
		bool isnull;
		Datum term =
			ExecEvalExprSwitchContext(lfirst(lc), state->node->ss.ps.ps_ExprContext, &isnull);

		if (isnull ? foreach_current_index(lc) == 0
				   : DatumGetInt64(term) < 0 || pg_add_s64_overflow(sum, DatumGetInt64(term), &sum))
			return 0;
	}
	return sum <= PG_INT32_MAX ? sum : 0;
}

/* Sets *exact if the keys are just those whose rows may pass the pushed clauses. */
static const KeySet *
evaluate_keys(const PhxScanState *state, const Conditions *conditions, bool *exact)
{
	ExprContext *context = state->node->ss.ps.ps_ExprContext;
	KeyAlgebra algebra = key_algebra_start();
	KeyAlgebra local_algebra = key_algebra_start();
	const KeySet *keys;

	*exact = false;
	if (!pushdown_enabled)
		return &all_keys;
	keys = condition_evaluate(conditions->pushed, context, &algebra);
	*exact = algebra.exact;
	if (keys == &no_keys)
		return keys;
	return key_set_narrow(keys, condition_evaluate(conditions->local, context, &local_algebra));
}

/* The catalog does not show a TTL, so this asks the master: once for each statement. */
static bool
cells_may_expire(PhxScanState *state)
{
	if (!layout_is_native(state->table->layout))
		return false;
	if (!state->expiry_checked)
		state->may_expire = !table_traits(state->table, 0).has_no_ttl;
	state->expiry_checked = true;
	return state->may_expire;
}

/* The conjuncts that the ranges leave open. */
static List *
conditions_to_filter(const Condition *conjunction, bool all)
{
	List *chosen = NIL;
	ListCell *lc;

	foreach(lc, conjunction ? conjunction->children : NIL)
	{
		if (all || condition_reads_cells(lfirst(lc)))
			chosen = lappend(chosen, lfirst(lc));
	}
	return chosen;
}

/*
 * Sets the plan's filter, and returns whether it and the ranges leave out all unwanted rows.  Sets
 * *may_expire if expired rows must be hidden.
 */
static bool
choose_filter(PhxScanState *state, ReadPlan *plan, bool keys_are_exact, bool *may_expire)
{
	const Layout *layout = state->table->layout;
	bool wants_exact = state->spec.goal != GOAL_ROWS;
	bool by_keys_too = !plan->keys->exact || !keys_are_exact;
	bool is_lookup =
		bms_num_members(condition_pinned_parts(state->conditions.pushed)) == layout->key_length;
	List *conditions =
		list_concat(list_concat(conditions_to_filter(state->conditions.pushed, by_keys_too),
								conditions_to_filter(state->conditions.local, by_keys_too)),
					conditions_to_filter(table_reader_view_condition(state->reader),
										 by_keys_too || wants_exact));
	bool exact;
	ServerFilter *filter =
		filter_of_conditions(conditions, layout, state->node->ss.ps.ps_ExprContext, &exact);

	/*
	 * A filter sees cells before the expired ones are hidden.  Where that matters we ask whether
	 * there is a TTL; and before a long scan, which reports its progress only if nothing is hidden.
	 */
	if (filter && !is_lookup && *may_expire &&
		(filter_passes_missing_cells(filter) || (wants_exact && filter_reads_cells(filter)) ||
		 key_ranges_are_all(&plan->keys->ranges)))
		*may_expire = cells_may_expire(state);
	if (*may_expire && filter_reads_cells(filter))
	{
		filter = filter_of_present_cells(filter);
		exact = false;
	}

	if (filter && filter->kind == FILTER_OR && filter->children == NIL)
		*plan->keys = *table_reader_keys(state->reader, NULL, &no_keys);
	else
		plan->filter = filter;
	return exact;
}

static void
attach_filter(PhxScanState *state, ReadPlan *plan)
{
	bool is_loosened;
	ListCell *lc;

	plan->filter = filter_attach(plan->filter, state->table->layout, &plan->query, &is_loosened);
	plan->skips = !plan->order.reversed && skip_scan_attach(plan->keys, &plan->query);
	foreach(lc, is_loosened ? conditions_to_filter(state->conditions.pushed, false) : NIL)
		((Condition *) lfirst(lc))->was_inexact = true;
}

/* NULL if that takes too much room. */
static const KeySet *
keys_within(const KeySet *keys, int part, KeyRange range)
{
	KeyAlgebra algebra = key_algebra_start();
	const KeySet *narrowed =
		key_set_narrow(keys, key_set_of_values(&algebra, part, &(KeyRanges){&range, 1, 1}));

	return narrowed == keys ? NULL : narrowed;
}

/* The passes that bring the keys in this order, or NIL. */
static List *
passes_in_order(const ReadPlan *plan, const KeyOrder *order)
{
	const Layout *layout = plan->keys->layout;
	KeyRange below = {NO_BYTES, order->split_at};
	KeyRange above = {order->split_at, NO_BYTES};
	const KeySet *first;
	const KeySet *second;
	KeyRanges values;

	if (order->split_part == NOT_IN_KEY)
		return plan->passes;
	values = key_set_values(plan->keys->set, order->split_part);
	if (key_ranges_within(&values, below).count == 0 ||
		key_ranges_within(&values, above).count == 0)
		return plan->passes;
	first = keys_within(plan->keys->set, order->split_part, order->reversed ? below : above);
	second = keys_within(plan->keys->set, order->split_part, order->reversed ? above : below);
	return first && second
			   ? list_make2(key_plan_create(layout, first), key_plan_create(layout, second))
			   : NIL;
}

/* Arranges for the keys to come in the plan's order, or returns false. */
static bool
follow_key_order(PhxScanState *state, ReadPlan *plan)
{
	const Layout *layout = plan->keys->layout;
	const KeySet *keys = plan->keys->set;
	KeyOrder order = key_order_match(layout, index_fields(plan->index, state->table->fields),
									 state->spec.sort, part_facts_of_set(keys, layout));
	List *passes;

	if (order.nsorted < list_length(state->spec.sort) ||
		(order.reversed && plan->index && plan->index->is_local) ||
		(plan->pending_pass && plan->pending_pass->ranges.count > 0))
		return false;
	if ((passes = passes_in_order(plan, &order)) == NIL)
		return false;
	if (!plan->index && table_reader_pending(state->reader) &&
		(order.reversed || layout->salt_buckets > 0))
	{
		plan->pending_in_order = pending_list_load(table_reader_pending(state->reader),
												   state->command, &plan->keys->ranges);
		if (plan->pending_in_order == NULL)
			return false;
		pending_list_sort(plan->pending_in_order, salt_width(layout), order.reversed);
	}

	plan->passes = passes;
	plan->order = order;
	return true;
}

static void
choose_order(PhxScanState *state, ReadPlan *plan)
{
	if (state->spec.goal != GOAL_ROWS)
		return;
	plan->must_sort =
		state->spec.sort != NIL && plan->keys->ranges.count > 0 && !follow_key_order(state, plan);
	plan->query.in_order = plan->order.nsorted > 0;
	plan->query.reversed = plan->order.reversed;
	plan->query.wanted_rows = plan->must_sort ? 0 : plan->limit;
	plan->query.reads_all = plan->must_sort || state->spec.batch_clauses != NIL;
}

static bool
can_summarize(const PhxScanState *state, const ReadPlan *plan)
{
	const Layout *layout = state->table->layout;

	if (layout->is_plain)
		return false;
	if (state->spec.goal == GOAL_GROUPS)
		return aggregator_suits_servers(state->aggregator, state->table);
	return state->spec.goal == GOAL_TOP_ROWS && plan->limit > 0 && plan->limit <= MAX_TOP_ROWS &&
		   server_can_sort(layout, state->table->fields, state->spec.sort);
}

/* Watching the clock costs a server a quarter of its speed, so small regions are spared that. */
static void
limit_silence(RemoteTable *table, ReadPlan *plan)
{
	int limit = table->connection->client->config.operation_timeout / SILENCES_PER_TIMEOUT;

	if (!key_ranges_are_all(&plan->keys->ranges) ||
		table_statistics(table)->largest_region_bytes > (double) limit * SLOW_BYTES_PER_MS)
		phoenix_limit_silence(&plan->query, limit);
}

static bool
can_read_counters(const PhxScanState *state)
{
	return state->aggregator && pushdown_enabled && aggregator_only_counts(state->aggregator) &&
		   !table_reader_pending(state->reader) &&
		   counters_have_fields(state->table->layout, state->table->fields, state->spec.attributes);
}

static void
read_counters(const Layout *layout, ReadPlan *plan)
{
	const Layout *parent = layout->parent;

	plan->by_counters = true;
	plan->query.without_values = false;
	plan->query.families = NIL;
	if (parent->root)
		query_add_family(&plan->query, parent->empty_family)->whole = true;
	else
		query_add_cell(&plan->query, parent->empty_family, layout_counters_cell(parent).qualifier);
}

/* NULL if its operands leave it all the keys. */
static Probe *
probe_of_part(PhxScanState *state, const LookupPart *part)
{
	const KeySet **sets = palloc(list_length(part->arms) * sizeof(KeySet *));
	KeyAlgebra algebra = key_algebra_start();
	Probe *probe = palloc(sizeof(Probe));
	bool exact;
	const KeySet *keys = evaluate_keys(state, &part->conditions, &exact);
	int count = 0;
	ListCell *lc;

	foreach(lc, keys == &no_keys ? NIL : part->arms)
		sets[count++] = condition_evaluate(lfirst(lc), state->node->ss.ps.ps_ExprContext, &algebra);
	if (count > 0)
		keys = key_set_narrow(keys, key_set_fold(&algebra, sets, count, true));
	*probe = (Probe){part->index, table_reader_keys(state->reader, part->index, keys)};
	return key_ranges_are_all(&probe->keys->ranges) ? NULL : probe;
}

static void
choose_lookups(PhxScanState *state, ReadPlan *plan)
{
	ListCell *lookup;
	ListCell *lc;

	foreach(lookup, pushdown_enabled && plan->keys->ranges.count > 0 ? state->lookups : NIL)
	{
		List *probes = NIL;

		foreach(lc, (List *) lfirst(lookup))
			probes = lappend(probes, probe_of_part(state, lfirst(lc)));
		if (!list_member_ptr(probes, NULL))
			plan->lookups = lappend(plan->lookups, probes);
	}
	if (plan->lookups != NIL)
		plan->query.cache_blocks = state->table->block_caching != CACHE_NEVER;
}

static ReadPlan *
read_from_table(PhxScanState *state, int64 limit, bool may_summarize)
{
	const RemoteTable *table = state->table;
	const Layout *layout = table->layout;
	bool may_expire = layout_is_native(layout);
	bool exact;
	ReadPlan *plan =
		table_reader_plan(state->reader, NULL, evaluate_keys(state, &state->conditions, &exact));

	plan->limit = limit;
	plan->must_recheck = !exact || condition_reads_cells(state->conditions.pushed);

	/* The servers know nothing of pending writes.  And a filter would keep a wide row from coming
	 * in pieces. */
	if (pushdown_enabled && plan->keys->ranges.count > 0 && !table_reader_pending(state->reader) &&
		!state->join)
		plan->summarizes = choose_filter(state, plan, exact, &may_expire) && may_summarize &&
						   can_summarize(state, plan);
	choose_order(state, plan);
	choose_lookups(state, plan);
	if (state->join)
		group_join_attach(state->join, plan);
	if (can_read_counters(state))
		read_counters(layout, plan);
	if (plan->filter && layout->by_cell)
		cell_scan_narrow(state->table, plan);
	else if (plan->filter)
		attach_filter(state, plan);

	if (plan->summarizes && state->spec.goal == GOAL_GROUPS)
		aggregator_attach(state->aggregator, table, &plan->query);
	else if (plan->summarizes)
		top_rows_attach(layout, table->fields, state->spec.sort, (int) limit, &plan->query);
	else if (may_expire)
		phoenix_hide_expired(&plan->query, layout);
	if (plan->summarizes || (may_expire && plan->filter))
		limit_silence(state->table, plan);
	return plan;
}

/*
 * A range of doubles that reaches toward zero or infinity may have entries anywhere in the index.
 */
static bool
index_cannot_narrow(const KeyPlan *keys)
{
	for (int i = 0; i < keys->layout->key_length; i++)
	{
		KeyRanges values;

		if (index_part_is_exact(keys->layout->key[i]))
			continue;
		values = key_set_values(keys->set, i);
		if (values.count == 1 && bytes_equal(values.items[0].start, ABOVE_NULL) &&
			values.items[0].stop.len == 0)
			return true;
	}
	return false;
}

/*
 * The index does not have the transaction's writes, so the rows that they may have brought into its
 * ranges are read from the table.  False if their keys take more than work_mem.
 */
static bool
add_pending_pass(PhxScanState *state, ReadPlan *plan)
{
	KeyPlan *pass = table_reader_keys(state->reader, NULL, &all_keys);
	KeyRanges own = pass->ranges;
	PendingCursor *cursor = pending_cursor(table_reader_pending(state->reader), state->command);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	int64 room = work_mem * INT64CONST(1024);

	pass->ranges = (KeyRanges){0};
	while (room >= 0 && pending_cursor_peek(cursor))
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		PendingRow row;
		Row image;
		bool is_wanted;

		pending_cursor_next(cursor, &row);
		image = pending_row_image(&row, NO_ROW);
		is_wanted = !row.deleted && key_ranges_contain(&own, row.key) &&
					index_keys_may_hold_row(plan->keys, &image,
											row.expect != EXPECT_ANYTHING || row.cleared);
		MemoryContextSwitchTo(caller);
		if (is_wanted)
		{
			key_ranges_add_key(&pass->ranges, row.key);
			room -= RANGE_OVERHEAD_BYTES + row.key.len;
		}
		MemoryContextReset(scratch);
		CHECK_FOR_INTERRUPTS();
	}
	key_ranges_normalize(&pass->ranges);
	plan->pending_pass = pass;
	return room >= 0;
}

/* NULL if the index is of no use now. */
static ReadPlan *
read_from_index(PhxScanState *state, int64 limit)
{
	bool exact;
	ReadPlan *plan = table_reader_plan(state->reader, state->index,
									   evaluate_keys(state, &state->index_conditions, &exact));

	plan->limit = limit;
	plan->must_recheck = true;
	if (index_cannot_narrow(plan->keys) ||
		!table_index_serves(state->table, plan->index,
							part_facts_of_set(plan->keys->set, plan->keys->layout).not_null) ||
		(table_reader_pending(state->reader) && !add_pending_pass(state, plan)))
		return NULL;

	plan->trusts_entries = table_reader_is_covered(state->reader, state->index) &&
						   table_index_is_trusted(state->table, state->index);
	choose_order(state, plan);
	if (!state->table->layout->is_plain)
		phoenix_hide_expired(&plan->query, state->table->layout);
	return plan;
}

/* For the parameters as they are now, in the current memory context. */
ReadPlan *
choose_read(PhxScanState *state, bool may_summarize)
{
	int64 limit = evaluate_limit(state);
	ReadPlan *plan = state->index && pushdown_enabled ? read_from_index(state, limit) : NULL;

	return plan ? plan : read_from_table(state, limit, may_summarize);
}
