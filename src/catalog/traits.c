/*
 * traits.c
 *		What a table's descriptor says, as far as the master will tell.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/catalog/traits.h"
#include "src/hbase/survey.h"
#include "src/phoenix/summaries.h"

static void
note_families(RemoteTable *table, List *families)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	ListCell *lc;

	foreach(lc, table->traits.families)
		pfree((uint8 *) ((Bytes *) lfirst(lc))->data);
	list_free_deep(table->traits.families);
	table->traits.families = NIL;
	foreach(lc, families)
	{
		Bytes name = ((const FamilyDescriptor *) lfirst(lc))->name;

		if (!family_is_hidden(name))
			table->traits.families = lappend(table->traits.families, bytes_boxed(bytes_copy(name)));
	}
	MemoryContextSwitchTo(caller);
}

bool
traits_have_family(TableTraits traits, Bytes family)
{
	ListCell *lc;

	foreach(lc, traits.families)
	{
		if (bytes_equal(*(Bytes *) lfirst(lc), family))
			return true;
	}
	return false;
}

/*
 * What the descriptor said at most this long ago, or for as long as Phoenix trusts the layout.  The
 * list of families lasts until the next call.
 */
TableTraits
table_traits(RemoteTable *table, int64 max_age_ms)
{
	TableTraits *traits = &table->traits;
	TimestampTz now = GetCurrentTimestamp();
	MemoryContext scratch;
	MemoryContext caller;
	TableDescriptor descriptor;
	bool is_known;

	max_age_ms = Max(max_age_ms, ((const Witness *) linitial(table->witnesses))->trusted_ms);
	if (traits->seen_at != 0 && (now - traits->seen_at) / 1000 < max_age_ms)
		return *traits;

	scratch = AllocSetContextCreate(CurrentMemoryContext, "phx_fdw survey", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	is_known =
		hbase_describe_table(table->connection->client, table->layout->hbase_table, &descriptor);
	traits->has_no_ttl = is_known && !descriptor_has_ttl(&descriptor);
	if (is_known)
		traits->lacks_coprocessors = !phoenix_can_summarize(descriptor_coprocessors(&descriptor));
	note_families(table, is_known ? descriptor.families : NIL);
	traits->seen_at = now;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return *traits;
}

/* As index_has_all_rows.  It asks the master about a TTL only if that matters. */
bool
table_index_serves(RemoteTable *table, const TableIndex *index, const Bitmapset *not_null)
{
	return index_has_all_rows(index, not_null, true) ||
		   (index_has_all_rows(index, not_null, false) &&
			table_traits(table, RECENT_TRAITS_MS).has_no_ttl);
}

/* Under a TTL, an entry of Phoenix's can keep a value that has expired in its row. */
bool
table_index_is_trusted(RemoteTable *table, const TableIndex *index)
{
	return index->colocated || table_traits(table, RECENT_TRAITS_MS).has_no_ttl;
}
