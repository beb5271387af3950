/*
 * references.c
 *		Checking, as a statement ends, that each child in a table group has its parent.
 *
 * Cascades become pending deletes here, so that the transaction sees them.  COMMIT checks all
 * again, since others may have changed the rows by then.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/encode/member_key.h"
#include "src/pending/spool.h"
#include "src/scan/table_reader.h"
#include "src/write/references.h"

#define MAX_BATCH_KEYS 8000
#define MAX_BATCH_BYTES (4 * 1024 * 1024)

struct References
{
	Target *target;
	bool has_children;
	Spool *parents; /* the keys of those that must exist */
	Spool *removed;
	StringInfoData last_parent;
};

typedef struct Check
{
	Target *target;
	CommandId command;
	bool all_cascade;
} Check;

static bool
is_child_of(const Layout *member, const Layout *layout)
{
	return member->parent->member_id == layout->member_id && !member->is_unfinished;
}

/* NULL if the target is in no group.  It lasts as long as the current memory context. */
References *
references_create(Target *target)
{
	const Layout *root = layout_root(target->layout);
	References *references;

	if (!layout_is_grouped(root))
		return NULL;
	references = palloc(sizeof(References));
	*references = (References){target, false, spool_create(), spool_create()};
	initStringInfo(&references->last_parent);
	for (int i = 0; i < root->nmembers; i++)
		references->has_children =
			references->has_children || is_child_of(root->members[i], target->layout);
	return references;
}

static Bytes
key_of_parent(const Layout *child, Bytes key)
{
	MemberPlace place = member_place(child, key);

	place.tail = member_tail_of(child, place.tail, child->parent);
	return member_key(child->parent, place);
}

/* For a row that was inserted or deleted.  The references may be NULL. */
void
references_note(References *references, const PendingRow *row)
{
	const Layout *layout = references ? references->target->layout : NULL;
	Bytes parent =
		layout && layout->parent && !row->deleted ? key_of_parent(layout, row->key) : NO_BYTES;

	if (layout && row->deleted && references->has_children)
		spool_append(references->removed, row->key);
	if (parent.len == 0 || bytes_equal(parent, bytes_of_buffer(&references->last_parent)))
		return;
	spool_append(references->parents, parent);
	resetStringInfo(&references->last_parent);
	append_bytes(&references->last_parent, parent);
}

/* Here and below, the key is the parent's. */
void
report_missing_parent(const Layout *child, Bytes key)
{
	ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
			errmsg("insert or update on foreign table \"%s\" violates the reference to its parent",
				   child->table_name),
			errdetail("Key %s is not present in table \"%s\".",
					  describe_key_columns(child->parent, key), child->parent->table_name));
}

void
report_remaining_child(const Layout *child, Bytes key)
{
	ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
			errmsg("update or delete on table \"%s\" violates the reference from its child \"%s\"",
				   child->parent->table_name, child->table_name),
			errdetail("Key %s is still referenced from table \"%s\".",
					  describe_key_columns(child->parent, key), child->table_name));
}

/* Passes the spooled keys on in batches, each as ranges of single keys. */
static void
visit_keys(Spool *keys, void (*visit)(const Check *check, const KeyRanges *keys), Check check)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw references", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (int64 position = 0; position < spool_size(keys); MemoryContextReset(context))
	{
		int64 limit = position + MAX_BATCH_BYTES;
		KeyRanges batch = {0};

		while (position < Min(limit, spool_size(keys)) && batch.count < MAX_BATCH_KEYS)
			key_ranges_add_key(&batch, spool_read(keys, &position));
		visit(&check, &batch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

static void
require_parents(const Check *check, const KeyRanges *keys)
{
	const Layout *child = check->target->layout;
	Target *parent = target_of_member(check->target, child->parent->member_id);
	Bytes *unknown = palloc(keys->count * sizeof(Bytes));
	const Row *stored;
	int count = 0;

	for (int i = 0; i < keys->count; i++)
	{
		PendingRow row;

		if (!pending_find(parent->pending, keys->items[i].start, &row))
			unknown[count++] = keys->items[i].start;
		else if (row.deleted)
			report_missing_parent(child, row.key);
	}
	count = bytes_sort_distinct(unknown, count);
	stored = count > 0 ? target_read_rows(parent, unknown, count, ROWS_AS_STORED) : NULL;
	for (int i = 0; i < count; i++)
	{
		if (stored[i].ncells == 0)
			report_missing_parent(child, unknown[i]);
	}
}

/* The keys of the child's rows under those of the parents that are still gone. */
static KeyRanges
orphaned_keys(const Target *parent, const Layout *child, const KeyRanges *keys)
{
	KeyRanges ranges = {0};

	for (int i = 0; i < keys->count; i++)
	{
		if (pending_latest(parent->pending, keys->items[i].start).deleted)
			key_ranges_add_prefix(
				&ranges, member_key(child, member_place(parent->layout, keys->items[i].start)));
	}
	key_ranges_normalize(&ranges);
	return ranges;
}

static void
release_child(const Check *check, Target *child, const KeyRanges *keys)
{
	TableReader *reader =
		table_reader_create(child->table, &(ReadPurpose){.command = InvalidCommandId});
	ReadPlan *plan = table_reader_plan_all(reader);
	References *removed = references_create(child);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	Row found;

	plan->keys->ranges = orphaned_keys(check->target, child->layout, keys);
	table_reader_start(reader, plan);
	for (caller = MemoryContextSwitchTo(scratch); table_reader_next_row(reader, &found);
		 MemoryContextReset(scratch))
	{
		Bytes parent = key_of_parent(child->layout, found.key);
		PendingRow row = pending_latest(child->pending, found.key);

		if (!(child->layout->cascades || check->all_cascade) ||
			pending_latest(check->target->pending, parent).moved)
			report_remaining_child(child->layout, parent);
		target_require_writable(child);
		pending_row_delete(&row);
		target_keep_row(child, &row, check->command);
		references_note(removed, &row);
	}
	MemoryContextSwitchTo(caller);
	table_reader_stop(reader);
	references_check(removed, check->command, check->all_cascade);
}

static void
release_children(const Check *check, const KeyRanges *keys)
{
	const Layout *root = layout_root(check->target->layout);

	for (int i = 0; i < root->nmembers; i++)
	{
		if (is_child_of(root->members[i], check->target->layout))
			release_child(check, target_of_member(check->target, root->members[i]->member_id),
						  keys);
	}
}

/* The references may be NULL. */
void
references_check(References *references, CommandId command, bool all_cascade)
{
	if (references == NULL)
		return;
	visit_keys(references->parents, require_parents, (Check){references->target});
	visit_keys(references->removed, release_children,
			   (Check){references->target, command, all_cascade});
}
