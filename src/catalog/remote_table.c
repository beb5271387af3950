/*
 * remote_table.c
 *		The cache of remote tables.
 *
 * An entry never changes its layout.  When the foreign table, the connection or the remote layout
 * changes, the cache lets go of it and makes another, while scans that pin the old one finish.
 */
#include "postgres.h"

#include "foreign/fdwapi.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "src/catalog/remote_table.h"
#include "src/catalog/table_index.h"

typedef struct CacheKey
{
	Oid relid;
	Oid role;
} CacheKey;

typedef struct CacheEntry
{
	CacheKey key;
	RemoteTable *table;
} CacheEntry;

static HTAB *cache = NULL;

static void
unpin(void *argument)
{
	RemoteTable *table = argument;

	if (--table->pins == 0)
		MemoryContextDelete(table->context);
}

static void
evict(CacheEntry *entry)
{
	unpin(entry->table);
	hash_search(cache, &entry->key, HASH_REMOVE, NULL);
}

static void
invalidate_tables(Datum unused, Oid relid)
{
	HASH_SEQ_STATUS status;
	CacheEntry *entry;

	hash_seq_init(&status, cache);
	while ((entry = hash_seq_search(&status)) != NULL)
	{
		if (!OidIsValid(relid) || entry->key.relid == relid ||
			list_member_oid(entry->table->ancestors, relid))
			evict(entry);
	}
}

/* For this backend's own changes to a remote table, of which no witness may tell at once. */
void
remote_table_forget_all(void)
{
	invalidate_tables((Datum) 0, InvalidOid);
}

void
remote_table_cache_init(void)
{
	HASHCTL control = {.keysize = sizeof(CacheKey), .entrysize = sizeof(CacheEntry)};

	cache = hash_create("phx_fdw tables", 16, &control, HASH_ELEM | HASH_BLOBS);
	CacheRegisterRelcacheCallback(invalidate_tables, (Datum) 0);
}

static RemoteTable *
load(CacheKey key, Connection *connection)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw table", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RemoteTable *table = palloc0(sizeof(RemoteTable));
	CacheEntry *entry;

	table->relid = key.relid;
	table->context = context;
	table->connection = connection;
	table->connection_serial = connection->serial;
	table_bind(table);
	MemoryContextSwitchTo(caller);

	entry = hash_search(cache, &key, HASH_ENTER, NULL);
	entry->table = table;
	table->pins = 1;
	MemoryContextSetParent(context, CacheMemoryContext);
	return table;
}

static void
pin(RemoteTable *table)
{
	on_context_end(unpin, table);
	table->pins++;
}

static RemoteTable *
get(CacheKey key, bool anew)
{
	Connection *connection = connection_get(GetForeignServerIdByRelId(key.relid), key.role);
	CacheEntry *entry = hash_search(cache, &key, HASH_FIND, NULL);
	RemoteTable *table;

	if (entry && !anew && entry->table->connection_serial == connection->serial)
		table = entry->table;
	else
	{
		if (entry)
			evict(entry);
		table = load(key, connection);
	}
	pin(table);
	return table;
}

/*
 * The table as it was last seen, which may be out of date.  It and its connection last as long as
 * the current memory context.  The caller must hold a lock on the relation.
 */
RemoteTable *
remote_table_get(Oid relid, Oid role)
{
	return get((CacheKey){relid, role}, false);
}

/* Makes a table and its connection last as long as the current memory context, too. */
void
remote_table_hold(RemoteTable *table)
{
	connection_hold(table->connection);
	pin(table->owner ? table->owner : table);
}

/* A member of the table's group, with no fields unless it is the table itself.  It lasts as long.
 */
RemoteTable *
remote_table_of_member(RemoteTable *table, int member_id)
{
	RemoteTable *owner = table->owner ? table->owner : table;
	MemoryContext caller;
	RemoteTable *member;
	ListCell *lc;

	foreach(lc, owner->stand_ins)
	{
		if (((const RemoteTable *) lfirst(lc))->layout->member_id == member_id)
			return lfirst(lc);
	}
	if (owner->layout->member_id == member_id)
		return owner;
	caller = MemoryContextSwitchTo(owner->context);
	member = palloc(sizeof(RemoteTable));
	*member = (RemoteTable){owner->relid,
							NULL,
							owner->connection,
							unconstify(Layout *, layout_find_member(owner->layout, member_id)),
							.layout_edition = owner->layout_edition,
							.max_requests = owner->max_requests,
							.block_caching = owner->block_caching,
							.context = owner->context,
							.witnesses = owner->witnesses,
							.owner = owner};
	member->name = member->layout->table_name;
	owner->stand_ins = lappend(owner->stand_ins, member);
	MemoryContextSwitchTo(caller);
	return member;
}

static RemoteTable *
verified(RemoteTable *table, List *witnesses, bool distrust)
{
	if (witnesses_agree(witnesses, table->connection->client, distrust))
		return table;

	/* The cache may have a newer entry, but that can be out of date as well. */
	return get((CacheKey){table->relid, table->connection->role}, true);
}

/* The same table, or a new one if its layout has changed.  Queued requests leave with the check. */
RemoteTable *
remote_table_refresh(RemoteTable *table)
{
	return verified(table, table->witnesses, false);
}

/* The same, and also if it has gained or lost an index since remote_table_indexes read them. */
RemoteTable *
remote_table_refresh_with_indexes(RemoteTable *table)
{
	return verified(table,
					table->index_witness ? lcons(table->index_witness, list_copy(table->witnesses))
										 : table->witnesses,
					false);
}

/* For planning, where an index that is missed or gone makes only a poor plan. */
RemoteTable *
remote_table_refresh_for_plan(RemoteTable *table)
{
	const Witness *witness = linitial(table->witnesses);

	if (!table->layout->is_plain)
		return table->index_witness ? remote_table_refresh_with_indexes(table) : table;

	/* A second round trip would be much of what a query by an index takes. */
	if (table->indexes != NIL && !witness_is_older(witness, READER_LEASE_MS))
		return table;
	return remote_table_refresh(table);
}

/* Those that it can be read through, as TableIndex, as they were last seen. */
List *
remote_table_indexes(RemoteTable *table)
{
	if (table->index_witness == NULL && !table->layout->is_plain)
	{
		Catalog *catalog = catalog_open(table->connection->client);
		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "phx_fdw indexes", ALLOCSET_SMALL_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(context);
		Witness *witness = catalog_links_witness(catalog);

		witness->trusted_ms = ((const Witness *) linitial(table->witnesses))->trusted_ms;
		table->indexes =
			table_indexes_load(catalog, table->connection->tenant_id, table->layout, witness);
		table->index_witness = witness;
		MemoryContextSwitchTo(caller);
		MemoryContextSetParent(context, table->context);
		catalog_close(catalog);
	}
	return table->indexes;
}

/* Raises the error if one of the attributes cannot be read.  May return a newer table. */
RemoteTable *
remote_table_require(RemoteTable *table, List *attributes)
{
	bool all_ready = true;
	ListCell *lc;

	foreach(lc, attributes)
		all_ready = all_ready && bms_is_member(lfirst_int(lc), table->ready);
	if (all_ready)
		return table;

	/* Like Phoenix, we look again before we call a column missing. */
	table = verified(table, table->witnesses, true);
	foreach(lc, attributes)
	{
		MemoryContext caller = MemoryContextSwitchTo(table->context);

		if (!bms_is_member(lfirst_int(lc), table->ready))
			table_bind_attribute(table, (AttrNumber) lfirst_int(lc));
		MemoryContextSwitchTo(caller);
	}
	return table;
}
