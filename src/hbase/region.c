/*
 * region.c
 *		The cache of region locations.
 *
 * An entry is trusted until a request to it fails.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/meta.h"
#include "src/hbase/region.h"

typedef struct RegionCache
{
	char *table;
	List *regions; /* sorted and disjoint */
} RegionCache;

static RegionCache *
cache_for_table(HBaseClient *client, const char *table)
{
	MemoryContext caller;
	RegionCache *cache;
	ListCell *lc;

	foreach(lc, client->region_caches)
	{
		cache = lfirst(lc);
		if (strcmp(cache->table, table) == 0)
			return cache;
	}
	caller = MemoryContextSwitchTo(client->context);
	cache = palloc0(sizeof(RegionCache));
	cache->table = pstrdup(table);
	client->region_caches = lappend(client->region_caches, cache);
	MemoryContextSwitchTo(caller);
	return cache;
}

/* The position of the first region that ends after "key". */
static int
cache_search(const RegionCache *cache, Bytes key)
{
	int low = 0;
	int high = list_length(cache->regions);

	while (low < high)
	{
		int middle = low + (high - low) / 2;
		const Region *region = list_nth(cache->regions, middle);

		if (key_is_before_stop(key, region->keys.stop))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static const Region *
cache_find(const RegionCache *cache, Bytes key)
{
	int position = cache_search(cache, key);
	const Region *region =
		position < list_length(cache->regions) ? list_nth(cache->regions, position) : NULL;

	return region && bytes_compare(region->keys.start, key) <= 0 ? region : NULL;
}

/* Drops the regions that overlap "keys", and returns the position of the gap. */
static int
cache_evict(RegionCache *cache, KeyRange keys)
{
	int position = cache_search(cache, keys.start);

	while (position < list_length(cache->regions))
	{
		Region *region = list_nth(cache->regions, position);

		if (!key_is_before_stop(region->keys.start, keys.stop))
			break;
		cache->regions = list_delete_nth_cell(cache->regions, position);
		pfree(region);
	}
	return position;
}

static uint8 *
move_bytes(Bytes *bytes, uint8 *to)
{
	if (bytes->len > 0)
		bytes->data = memcpy(to, bytes->data, bytes->len);
	return to + bytes->len;
}

/* The copy is one chunk. */
static Region *
region_copy(const Region *region)
{
	Region *copy =
		palloc(sizeof(Region) + region->name.len + region->keys.start.len + region->keys.stop.len);
	uint8 *space = (uint8 *) (copy + 1);

	*copy = *region;
	space = move_bytes(&copy->name, space);
	space = move_bytes(&copy->keys.start, space);
	move_bytes(&copy->keys.stop, space);
	return copy;
}

static const Region *
cache_insert(HBaseClient *client, const char *table, const Region *region)
{
	RegionCache *cache = cache_for_table(client, table);
	int position = cache_evict(cache, region->keys);
	MemoryContext caller = MemoryContextSwitchTo(client->context);
	Region *cached = region_copy(region);

	cache->regions = list_insert_nth(cache->regions, position, cached);
	MemoryContextSwitchTo(caller);
	return cached;
}

/* Asks the cluster, once, and caches its answer. */
static const Region *
look_up(HBaseClient *client, const char *table, Bytes key, Failure *failure)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw lookup", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	const Region *cached = NULL;
	Region found;

	if (meta_locate(client, table, key, &found, failure))
		cached = cache_insert(client, table, &found);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return cached;
}

/* The region that holds "key", valid until the next call here; or NULL, with *failure set. */
const Region *
region_locate(HBaseClient *client, const char *table, Bytes key, Failure *failure)
{
	const Region *region = cache_find(cache_for_table(client, table), key);

	return region ? region : look_up(client, table, key, failure);
}

/* The same for the keys just below "stop", or for the last of all if that is empty. */
const Region *
region_locate_below(HBaseClient *client, const char *table, Bytes stop, Failure *failure)
{
	const Region *region;
	StringInfoData near;

	/* Keys have no predecessor, so we start from one that is close, and walk up. */
	initStringInfo(&near);
	append_bytes(&near, stop);
	if (stop.len > 0 && stop.data[stop.len - 1] == 0)
		near.len--;
	else
	{
		if (stop.len > 0)
			near.data[near.len - 1]--;
		append_big_endian(&near, PG_UINT64_MAX, sizeof(uint64));
	}
	while ((region = region_locate(client, table, bytes_of_buffer(&near), failure)) != NULL &&
		   region->keys.stop.len > 0 && key_is_before_stop(region->keys.stop, stop))
	{
		resetStringInfo(&near);
		append_bytes(&near, region->keys.stop);
	}
	pfree(near.data);
	return region;
}

static void
region_forget(HBaseClient *client, const char *table, Bytes key)
{
	cache_evict(cache_for_table(client, table), (KeyRange){key, key_successor(key)});
}

static void
forget_server(HBaseClient *client, Address server)
{
	ListCell *table;
	ListCell *lc;

	foreach(table, client->region_caches)
	{
		RegionCache *cache = lfirst(table);

		foreach(lc, cache->regions)
		{
			Region *region = lfirst(lc);

			if (!address_equal(&region->server, &server))
				continue;
			cache->regions = foreach_delete_current(cache->regions, lc);
			pfree(region);
		}
	}
}

/* After a failed request.  Each other region of a server that is gone would cost as long a wait. */
void
region_distrust(HBaseClient *client, const char *table, Bytes key, const Failure *failure)
{
	const Region *region = cache_find(cache_for_table(client, table), key);

	if (region && failure_blames_server(failure))
		forget_server(client, region->server);
	else if (failure->kind != FAILURE_BUSY)
		region_forget(client, table, key);
}

void
region_forget_table(HBaseClient *client, const char *table)
{
	cache_evict(cache_for_table(client, table), EVERY_KEY);
}

/* Like region_locate, but tries until it succeeds or raises an error. */
static const Region *
locate_patiently(HBaseClient *client, const char *table, Bytes key, bool missing_ok)
{
	TimestampTz deadline = hbase_deadline(client);
	const Region *region;
	Failure failure;
	Retry retry;

	retry_reset(&retry);
	while ((region = region_locate(client, table, key, &failure)) == NULL)
	{
		if (missing_ok && failure.sqlstate == ERRCODE_UNDEFINED_TABLE)
			break;
		retry_note_failure(&retry, &failure);
		hbase_pause_or_fail(client, table, &retry, deadline);
	}
	return region;
}

/* May answer from the cache. */
bool
hbase_table_exists(HBaseClient *client, const char *table)
{
	return locate_patiently(client, table, NO_BYTES, true) != NULL;
}

/* Replaces the cached regions by those that are open now, and returns these in key order. */
List *
hbase_open_regions(HBaseClient *client, const char *table)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw lookup", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	List *listed = meta_list_regions(client, table);
	RegionCache *cache = cache_for_table(client, table);
	List *regions = NIL;
	ListCell *lc;

	region_forget_table(client, table);
	for (int i = list_length(listed) - 1; i >= 0; i--)
		cache_insert(client, table, list_nth(listed, i));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	foreach(lc, cache->regions)
		regions = lappend(regions, region_copy(lfirst(lc)));
	return regions;
}

/*
 * All the table's regions, in key order: as the cluster has them now, or else as they were cached.
 */
List *
hbase_table_regions(HBaseClient *client, const char *table, bool fresh)
{
	List *regions = NIL;
	Bytes key = NO_BYTES;

	if (fresh)
		hbase_open_regions(client, table);
	do
	{
		Region *region = region_copy(locate_patiently(client, table, key, false));

		regions = lappend(regions, region);
		key = region->keys.stop;
	} while (key.len > 0);
	return regions;
}

/* Whether two clients lead to one table.  A region's name holds the time when it was made. */
bool
hbase_same_table(HBaseClient *a, HBaseClient *b, const char *table)
{
	Bytes name;

	region_forget(a, table, NO_BYTES);
	region_forget(b, table, NO_BYTES);
	name = bytes_copy(locate_patiently(a, table, NO_BYTES, false)->name);
	return bytes_equal(name, locate_patiently(b, table, NO_BYTES, false)->name);
}
