/*
 * mutation.c
 *		A Mutation and its guard in the gateway's terms.
 */
#include "postgres.h"

#include "src/hbase/filter.h"
#include "src/hbase/thrift/write.h"

#define DURABILITY_SKIP_WAL 1
#define DELETE_ALL_VERSIONS 1
#define DELETE_WHOLE_FAMILY 2

void
fill_put(TPut *put, const Mutation *mutation)
{
	const Row *changes = &mutation->changes;

	put->row = request_bytes(changes->key);
	for (int i = 0; i < changes->ncells; i++)
	{
		const Cell *cell = &changes->cells[i];
		TColumnValue *value;

		if (cell->kind != CELL_VALUE)
			continue;
		value = request_append(put->values, T_TYPE_COLUMN_VALUE);
		value->family = request_bytes(cell->family);
		value->qualifier = request_bytes(cell->qualifier);
		value->value = request_bytes(cell->value);
		value->timestamp = time_of_change(mutation, cell);
	}
	request_add_attributes(put->attributes, mutation->attributes);
	if (mutation->skip_wal)
		SET_OPTIONAL(put, durability, DURABILITY_SKIP_WAL);
}

/* With the markers of one kind.  There must be some: a Delete with no columns takes the row. */
void
fill_delete(TDelete *deletion, const Mutation *mutation, CellKind kind)
{
	const Row *changes = &mutation->changes;

	deletion->row = request_bytes(changes->key);
	deletion->type = kind == CELL_DELETED ? DELETE_ALL_VERSIONS : DELETE_WHOLE_FAMILY;
	deletion->__isset_columns = changes->cells[0].family.len > 0;
	SET_OPTIONAL(deletion, timestamp, mutation->timestamp);
	for (int i = 0; i < changes->ncells && deletion->__isset_columns; i++)
	{
		const Cell *cell = &changes->cells[i];
		TColumn *column;

		if (cell->kind != kind)
			continue;
		column = request_append(deletion->columns, T_TYPE_COLUMN);
		column->family = request_bytes(cell->family);
		if (kind == CELL_DELETED)
			SET_OPTIONAL(column, qualifier, request_bytes(cell->qualifier));
		SET_OPTIONAL(column, timestamp, time_of_change(mutation, cell));
	}
	request_add_attributes(deletion->attributes, mutation->attributes);
	if (mutation->skip_wal)
		SET_OPTIONAL(deletion, durability, DURABILITY_SKIP_WAL);
}

static bool
has_kind(const Row *changes, CellKind kind)
{
	for (int i = 0; i < changes->ncells; i++)
	{
		if (changes->cells[i].kind == kind)
			return true;
	}
	return false;
}

void
fill_row_changes(TRowChanges *row, const Mutation *mutation)
{
	row->row = request_bytes(mutation->changes.key);
	for (CellKind kind = CELL_VALUE; kind <= CELL_FAMILY_DELETED; kind++)
	{
		TChange *change;

		if (!has_kind(&mutation->changes, kind))
			continue;
		change = request_append(row->changes, T_TYPE_CHANGE);
		change->__isset_put = kind == CELL_VALUE;
		change->__isset_deletion = kind != CELL_VALUE;
		if (kind == CELL_VALUE)
			fill_put(change->put, mutation);
		else
			fill_delete(change->deletion, mutation, kind);
	}
}

/*
 * How well a test of this expected cell protects the mutation.  A cell that it changes is one that
 * a rival would change too, and makes a repeated request fail.  A value also proves that the row is
 * still there.  A value of one byte may well be a marker that never changes.
 */
static int
worth_as_guard(const Mutation *mutation, const Cell *expected)
{
	const Cell *change = row_find_cell(&mutation->changes, expected->family, expected->qualifier);
	bool is_changed =
		change && (change->kind != expected->kind || !bytes_equal(change->value, expected->value));
	bool is_sum =
		is_changed && row_find_cell(&mutation->sums, expected->family, expected->qualifier);

	return 8 * is_sum + 4 * is_changed + Min(expected->value.len, 2);
}

/* The gateway can test only one cell. */
void
fill_guard(TGuardedRowCall *arguments, const Mutation *mutation)
{
	const Row *expected = &mutation->expected;
	const Cell *best = &expected->cells[0];

	for (int i = 1; i < expected->ncells; i++)
	{
		if (worth_as_guard(mutation, &expected->cells[i]) > worth_as_guard(mutation, best))
			best = &expected->cells[i];
	}
	arguments->row = request_bytes(mutation->changes.key);
	arguments->family = request_bytes(best->family);
	arguments->qualifier = request_bytes(best->qualifier);
	arguments->test = COMPARE_EQUAL;
	arguments->value = request_bytes(mutation->guard == GUARD_ABSENT ? NO_BYTES : best->value);
}

/* Empty for GUARD_ABSENT. */
Bytes
trial_filter(const Mutation *mutation)
{
	return mutation->guard == GUARD_CELLS ? protobuf_pack(filter_for_cells(&mutation->expected))
										  : NO_BYTES;
}

/* A Get that finds something if GUARD_CELLS would pass, or if GUARD_ABSENT would fail. */
void
fill_trial(TGet *get, const Mutation *mutation, Bytes filter)
{
	const Row *expected = &mutation->expected;

	get->row = request_bytes(mutation->changes.key);
	get->cache_blocks = true;
	if (filter.len > 0)
		SET_OPTIONAL(get, filter, request_bytes(filter));

	/* If no value is expected, it takes any other cell to show that the row is there. */
	if (mutation->guard == GUARD_CELLS && row_count_markers(expected) == expected->ncells)
		return;
	for (int i = 0; i < expected->ncells; i++)
	{
		TColumn *column = request_append(get->columns, T_TYPE_COLUMN);

		column->family = request_bytes(expected->cells[i].family);
		SET_OPTIONAL(column, qualifier, request_bytes(expected->cells[i].qualifier));
	}
}
