/*
 * truncate.c
 *		TRUNCATE, as a deletion of each row that checks nothing at COMMIT.
 *
 * HBase's own truncation could not be rolled back, would leave the indexes behind, and would take
 * the rows of other views and tenants with it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "src/connection/options.h"
#include "src/scan/table_reader.h"
#include "src/write/modify.h"

static void
delete_all_rows(const Target *target, References *references, CommandId command)
{
	ReadPurpose purpose = {.command = command};
	TableReader *reader = table_reader_create(target->table, &purpose);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	Row found;

	table_reader_start(reader, table_reader_plan_all(reader));
	caller = MemoryContextSwitchTo(row_context);
	while (table_reader_next_row(reader, &found))
	{
		PendingRow row = pending_latest(target->pending, found.key);

		/* A layout by cell shows each row many times. */
		if (!row.deleted)
		{
			if (expects_cells(&row))
				row.expect = EXPECT_ANYTHING;
			pending_row_delete(&row);
			target_keep_row(target, &row, command);
			references_note(references, &row);
		}
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller);
	table_reader_stop(reader);
}

void
truncate_tables(List *relations, DropBehavior behavior, bool restart_sequences)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw truncate", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	List *references = NIL;
	ListCell *lc;

	/* A group's children need have no foreign tables to hold privileges, so only an owner may. */
	bool cascades = behavior == DROP_CASCADE;

	foreach(lc, relations)
	{
		Relation relation = lfirst(lc);
		Oid relid = RelationGetRelid(relation);
		List *options = options_of_table(relid);
		Target *target;

		if (!option_bool(options, "truncatable", option_bool(options, "updatable", true)))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("foreign table \"%s\" does not allow truncates",
						   RelationGetRelationName(relation)));
		target = target_get(remote_table_refresh(remote_table_get(relid, GetUserId())));
		target_require_writable(target);
		if (target->layout->only_family.len > 0)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot truncate foreign table \"%s\"", target->table->name),
					errdetail("It shows one family, and TRUNCATE deletes whole rows."),
					errhint("Use DELETE."));
		references = lappend(references, references_create(target));
		delete_all_rows(target, llast(references), GetCurrentCommandId(true));
		cascades = cascades && has_privs_of_role(GetUserId(), relation->rd_rel->relowner);
	}
	foreach(lc, references)
		references_check(lfirst(lc), GetCurrentCommandId(true),
						 cascades ? CASCADE_ALWAYS : CASCADE_NEVER);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
