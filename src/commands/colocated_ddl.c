/*
 * colocated_ddl.c
 *		Creating, dropping and realigning co-located indexes.
 *
 * Entries never move.  An index is built under an id of its own, and then takes the place of any
 * that had its name.  Each step is stored first, so a call that was cut short can be made again.
 */
#include "postgres.h"

#include "commands/progress.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/rel.h"

#include "src/base/clock.h"
#include "src/catalog/remote_table.h"
#include "src/commands/colocated_ddl.h"
#include "src/commands/naming.h"
#include "src/connection/options.h"
#include "src/connection/settings.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/write/locks.h"

typedef struct Change
{
	const Ddl *ddl;
	const TableDefinition *local;
	const char *hbase_table;
	StoredDefinition stored;
	IndexSet *set; /* never NULL */
} Change;

static int64 noticed_at;

static void
reload(Change *change)
{
	change->stored = definition_read(change->ddl->client, change->hbase_table);
	change->set = change->stored.indexes ? change->stored.indexes : palloc0(sizeof(IndexSet));
}

static Change
begin_change(const Ddl *ddl)
{
	Change change = {ddl, plain_claim_table(ddl)};

	change.hbase_table = change.local->hbase_table;
	reload(&change);
	return change;
}

static void
store(Change *change)
{
	Bytes text = index_set_to_text(change->set, change->local->name);

	definition_replace(change->ddl->client, change->hbase_table, INDEXES_QUALIFIER,
					   change->stored.indexes_text, text);
	change->stored.indexes_text = text;
}

/* Letter case does not count.  NULL if there is none in this state. */
ColocatedIndex *
colocated_index_named(const IndexSet *set, const char *name, IndexState state)
{
	ListCell *lc;

	foreach(lc, set ? set->indexes : NIL)
	{
		ColocatedIndex *index = lfirst(lc);

		if (index->state == state && pg_strcasecmp(index->name, unquoted_index_name(name)) == 0)
			return index;
	}
	return NULL;
}

static void
report_no_index(const Change *change, const char *name)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("HBase table \"%s\" has no index \"%s\"", change->hbase_table, name),
			errhint("phx_indexes lists them."));
}

static void
withdraw(Change *change, const char *name, IndexState state)
{
	ColocatedIndex *index = colocated_index_named(change->set, name, state);

	if (index)
		index->state = INDEX_DROPPED;
}

static IndexSite
site_of(const Change *change, const ColocatedIndex *index)
{
	return (IndexSite){change->ddl->client, DDL_MAX_REQUESTS, change->set, index};
}

/* An entry that a slow writer adds after this is never read, since no id is used twice. */
static void
remove_dropped(Change *change)
{
	List *removed = NIL;
	ListCell *lc;

	foreach(lc, list_difference_ptr(change->set->indexes, index_set_live(change->set)))
	{
		IndexSite site = site_of(change, lfirst(lc));

		if (removed == NIL)
		{
			pgstat_progress_update_param(PROGRESS_CREATEIDX_PHASE, PROGRESS_CREATEIDX_PHASE_WAIT_5);
			await_commits(change->hbase_table);
			await_hbase_time(hbase_time_now() + READER_LEASE_MS);
		}
		sweep_remove(&site);
		removed = lappend_oid(removed, site.index->id);
	}
	if (removed == NIL)
		return;
	reload(change);
	foreach(lc, removed)
		change->set->indexes =
			list_delete_ptr(change->set->indexes, index_set_find(change->set, lfirst_oid(lc)));
	store(change);
}

/*
 * HBase splits in the middle of the largest family, which may be that of the entries.  An anchor
 * there would draw all of them to one side again, and so lead to split after split.
 */
static bool
is_among_entries(const IndexSet *set, Bytes key)
{
	ListCell *lc;

	foreach(lc, set->indexes)
	{
		const ColocatedIndex *index = lfirst(lc);
		Bytes prefix = colocated_prefix(index, key);
		Bytes header = bytes_slice(prefix, 0, prefix.len - index->qualifier.len);
		uint64 id = key.len >= prefix.len && bytes_has_prefix(key, header)
						? read_big_endian(key.data + header.len, index->qualifier.len)
						: 0;

		if (id > 0 && id <= set->last_id)
			return true;
	}
	return false;
}

/* A salted table's regions are kept to its buckets. */
static List *
current_anchors(const Change *change, const Layout *table)
{
	List *starts = NIL;
	ListCell *lc;

	for (int bucket = 0; bucket < table->salt_buckets; bucket++)
		starts = lappend(starts, bytes_boxed(bytes_padded(NO_BYTES, 1, (uint8) bucket)));
	foreach(lc, starts ? NIL : hbase_table_regions(change->ddl->client, change->hbase_table, true))
	{
		Bytes *start = &((Region *) lfirst(lc))->keys.start;

		if (!is_among_entries(change->set, *start))
			starts = lappend(starts, start);
	}
	return anchors_at(starts);
}

/* After a merge a region has several anchors, which parts no entry from its row. */
static bool
is_aligned(const ColocatedIndex *index, List *anchors)
{
	const ListCell *own = list_head(index->anchors);
	ListCell *lc;

	foreach(lc, anchors)
	{
		while (own && bytes_compare(*(Bytes *) lfirst(own), *(Bytes *) lfirst(lc)) < 0)
			own = lnext(index->anchors, own);
		if (own == NULL || !bytes_equal(*(Bytes *) lfirst(own), *(Bytes *) lfirst(lc)))
			return false;
	}
	return true;
}

/* Adds one like the model to be built, in place of any other of its name that was being built. */
static void
add_successor(Change *change, const ColocatedIndex *model, List *anchors)
{
	ColocatedIndex *index = memcpy(palloc(sizeof(ColocatedIndex)), model, sizeof(ColocatedIndex));

	withdraw(change, model->name, INDEX_BUILDING);
	index->id = ++change->set->last_id;
	index->state = INDEX_BUILDING;
	index->anchors = anchors;
	colocated_prepare(index);
	change->set->indexes = lappend(change->set->indexes, index);
}

/* Then no writer can still believe that the table of layouts is missing. */
static bool
is_known_to_writers(const Change *change)
{
	ListCell *lc;

	foreach(lc, change->set->indexes)
	{
		if (((const ColocatedIndex *) lfirst(lc))->state == INDEX_ACTIVE)
			return true;
	}
	return change->stored.text.len > 0;
}

static void
await_writers(const Change *change)
{
	int wait_ms = Max(writer_wait_ms, is_known_to_writers(change) ? 0 : MISSING_TABLE_TRUST_MS);

	pgstat_progress_start_command(PROGRESS_COMMAND_CREATE_INDEX,
								  RelationGetRelid(change->ddl->relation));
	pgstat_progress_update_param(PROGRESS_CREATEIDX_COMMAND,
								 PROGRESS_CREATEIDX_COMMAND_CREATE_CONCURRENTLY);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_PHASE, PROGRESS_CREATEIDX_PHASE_WAIT_1);
	ddl_await_writers(change->hbase_table, wait_ms);
}

static void
report_progress(const ColocatedIndex *index, int64 rows, bool is_last)
{
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, rows);
	ddl_notice_progress(index->name, rows, is_last, &noticed_at);
}

/* Fills the index of this name that is being built, and lets it take over. */
static void
build(Change *change, const char *name)
{
	ColocatedIndex *index = colocated_index_named(change->set, name, INDEX_BUILDING);
	IndexSite site = site_of(change, index);
	Row misfit;

	if (index == NULL)
		report_no_index(change, name);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_PHASE, PROGRESS_CREATEIDX_PHASE_BUILD);
	noticed_at = hbase_time_now();
	misfit = sweep_build(&site, report_progress);

	reload(change);
	index = index_set_find(change->set, site.index->id);
	if (index == NULL || index->state == INDEX_DROPPED)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("index \"%s\" was dropped or replaced while it was built", name));
	if (misfit.ncells == 0)
		withdraw(change, name, INDEX_ACTIVE);
	index->state = misfit.ncells == 0 ? INDEX_ACTIVE : INDEX_DROPPED;
	store(change);
	remove_dropped(change);

	/* Only now, when nothing is left of the attempt. */
	colocated_require_entry(site.index, &misfit);
}

static bool
same_families(List *a, List *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a, right, b)
	{
		if (!bytes_equal(*(Bytes *) lfirst(left), *(Bytes *) lfirst(right)))
			return false;
	}
	return list_length(a) == list_length(b);
}

/*
 * Readies the table for its indexes, and for the new one unless that is NULL.  Under another TTL
 * the old entries are not to be trusted, so all are built again; and with no new one, so are those
 * that such a call left unfinished.
 */
static void
prepare_and_build(Change *change, const ColocatedIndex *new)
{
	HBaseClient *client = change->ddl->client;
	TableDescriptor descriptor = hbase_read_descriptor(client, change->hbase_table);
	List *live = index_set_live(change->set);
	List *all = new ? lappend(list_copy(live), (void *) new) : live;
	List *expiring = families_that_expire(&descriptor, all);
	bool is_outdated = !hidden_families_follow_ttl(&descriptor) ||
					   !same_families(expiring, change->set->expiring_families);
	const Layout *table = ((const ColocatedIndex *) llast(all))->table;
	List *names = NIL;
	ListCell *lc;

	foreach(lc, live)
	{
		const ColocatedIndex *index = lfirst(lc);
		bool is_left_over = new == NULL && index->state == INDEX_BUILDING;

		if (!(is_outdated || is_left_over) || list_member(names, makeString(index->name)))
			continue;
		names = lappend(names, makeString(index->name));
		if (!is_outdated)
			continue;
		add_successor(change, index, index->anchors);
		withdraw(change, index->name, INDEX_ACTIVE);
	}
	if (names == NIL && new == NULL)
		return;
	if (names != NIL)
		store(change);

	hidden_families_prepare(client, table, descriptor, true);
	if (hbase_has_endpoints(client))
		change->set->has_endpoint = endpoint_works(client, change->hbase_table);
	change->set->expiring_families = expiring;
	if (new != NULL && colocated_index_named(change->set, new->name, INDEX_BUILDING) == NULL)
		add_successor(change, new, current_anchors(change, table));
	store(change);

	await_writers(change);
	foreach(lc, new ? list_append_unique(names, makeString(new->name)) : names)
		build(change, strVal(lfirst(lc)));
	pgstat_progress_end_command();
}

static bool
is_defined_alike(const ColocatedIndex *a, const ColocatedIndex *b)
{
	return strcmp(a->name, b->name) == 0 &&
		   strcmp(ordered_names_text(a->columns), ordered_names_text(b->columns)) == 0 &&
		   bytes_equal(definition_to_text(a->definition), definition_to_text(b->definition));
}

void
colocated_create_index(const Ddl *ddl, const char *name, List *indexed, List *included)
{
	Change change = begin_change(ddl);
	const ColocatedIndex *new = colocated_define(ddl, change.local, change.stored.ruling,
												 unquoted_index_name(name), indexed, included);
	const ColocatedIndex *unfinished = colocated_index_named(change.set, name, INDEX_BUILDING);

	/* This checks the foreign table, and its families, as a query would. */
	remote_table_get(RelationGetRelid(ddl->relation), GetUserId());
	if (colocated_index_named(change.set, name, INDEX_ACTIVE) ||
		(unfinished && !is_defined_alike(unfinished, new)))
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("HBase table \"%s\" already has an index \"%s\"", change.hbase_table, new->name),
			unfinished
				? errhint(
					  "It is not yet built.  Repeat the call that began it, or use phx_drop_index.")
				: 0);
	if (unfinished == NULL && list_length(index_set_live(change.set)) >= MAX_COLOCATED_INDEXES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a table cannot have more than %d indexes", MAX_COLOCATED_INDEXES));
	remove_dropped(&change);
	prepare_and_build(&change, new);
}

void
colocated_drop_index(const Ddl *ddl, const char *name)
{
	Change change = begin_change(ddl);

	withdraw(&change, name, INDEX_ACTIVE);
	withdraw(&change, name, INDEX_BUILDING);
	if (colocated_index_named(change.set, name, INDEX_DROPPED) == NULL)
		report_no_index(&change, name);
	store(&change);
	remove_dropped(&change);
}

void
colocated_realign_index(const Ddl *ddl, const char *name)
{
	Change change = begin_change(ddl);
	const ColocatedIndex *latest;
	List *anchors;

	remove_dropped(&change);
	latest = colocated_index_named(change.set, name, INDEX_BUILDING);
	latest = latest ? latest : colocated_index_named(change.set, name, INDEX_ACTIVE);
	if (latest == NULL)
	{
		report_no_index(&change, name);
		return;
	}
	anchors = current_anchors(&change, latest->table);
	if (!is_aligned(latest, anchors))
		add_successor(&change, latest, anchors);
	else if (latest->state == INDEX_ACTIVE)
		return;
	prepare_and_build(&change, latest);
}

/* For a table with live indexes, whose TTL may have changed. */
void
colocated_follow_table(const Ddl *ddl)
{
	Change change = begin_change(ddl);

	remove_dropped(&change);
	if (index_set_live(change.set) != NIL)
		prepare_and_build(&change, NULL);
}
