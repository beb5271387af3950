/*
 * admin.c
 *		What the region servers say about the sizes of a table's regions.
 */
#include "postgres.h"

#include "nodes/bitmapset.h"

#include "src/hbase/rpc/admin.h"
#include "src/hbase/rpc/master.h"

static const RpcMethod get_region_load = {"AdminService", "GetRegionLoad",
										  &pb__region_loads__descriptor, 0};

static int
compare_loads(const void *a, const void *b)
{
	return bytes_compare(from_binary((*(Pb__RegionLoad *const *) a)->region->name),
						 from_binary((*(Pb__RegionLoad *const *) b)->region->name));
}

static RegionSize
size_of_region(const Pb__RegionLoads *response, const Region *region)
{
	Pb__RegionName name = {.name = to_binary(region->name)};
	Pb__RegionLoad wanted = {.region = &name};
	const Pb__RegionLoad *key = &wanted;
	Pb__RegionLoad **load =
		response->n_loads == 0
			? NULL
			: bsearch(&key, response->loads, response->n_loads, sizeof(key), compare_loads);

	if (load == NULL)
		return (RegionSize){0};
	return (RegionSize){Max((*load)->uncompressed_megabytes, (*load)->file_megabytes),
						(*load)->memory_megabytes};
}

/* Asks each server once. */
bool
rpc_measure_regions(HBaseClient *base, const char *table, List *regions, int timeout,
					RegionSize *sizes)
{
	RpcClient *client = (RpcClient *) base;
	Bitmapset *measured = NULL;
	ListCell *first;
	ListCell *lc;

	foreach(first, regions)
	{
		const Address *server = &((const Region *) lfirst(first))->server;
		Pb__RegionLoads *response;
		RpcCall *call;

		if (bms_is_member(foreach_current_index(first), measured))
			continue;
		call =
			rpc_call_start(rpc_channel(client, server, get_region_load.service), &get_region_load,
						   rpc_table_request(table), NO_BYTES, timeout, sizeof(RpcCall));
		if (!rpc_call_finish(call))
			return false;
		response = call->response;
		if (response->n_loads > 0)
			qsort(response->loads, response->n_loads, sizeof(Pb__RegionLoad *), compare_loads);
		for_each_cell(lc, regions, first)
		{
			const Region *region = lfirst(lc);

			if (!address_equal(&region->server, server))
				continue;
			sizes[foreach_current_index(lc)] = size_of_region(response, region);
			measured = bms_add_member(measured, foreach_current_index(lc));
		}
	}
	return true;
}
