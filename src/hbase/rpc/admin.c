/*
 * admin.c
 *		What the master and the region servers say about a table.
 */
#include "postgres.h"

#include "nodes/bitmapset.h"

#include "src/hbase/rpc/admin.h"
#include "src/hbase/rpc/bootstrap.h"

#define COPROCESSOR_PREFIX "coprocessor$"

static const RpcMethod get_descriptors = {"MasterService", "GetTableDescriptors",
										  &pb__table_schemas__descriptor, 0};
static const RpcMethod get_region_load = {"AdminService", "GetRegionLoad",
										  &pb__region_loads__descriptor, 0};

/* Both methods take the table's name in their first field. */
static RpcCall *
ask_about_table(RpcClient *client, const Address *server, const RpcMethod *method,
				const char *table, int timeout)
{
	Pb__TableRequest request = PB__TABLE_REQUEST__INIT;
	Pb__TableName name = PB__TABLE_NAME__INIT;
	const char *colon = strchr(table, ':');

	name.space = to_binary(colon ? bytes_make(table, colon - table) : bytes_of_string("default"));
	name.name = to_binary(bytes_of_string(colon ? colon + 1 : table));
	request.table = &name;
	return rpc_call_start(rpc_channel(client, server, method->service), method, &request, NO_BYTES,
						  timeout, sizeof(RpcCall));
}

static bool
family_has_ttl(const Pb__FamilySchema *family)
{
	for (size_t i = 0; i < family->n_properties; i++)
	{
		const Pb__Property *property = family->properties[i];

		if (bytes_equal(from_binary(property->name), bytes_of_string("TTL")))
			return !bytes_equal(from_binary(property->value), bytes_of_string("2147483647"));
	}
	return false;
}

bool
rpc_describe_table(HBaseClient *base, const char *table, int timeout, TableDescriptor *descriptor)
{
	RpcClient *client = (RpcClient *) base;
	const Pb__TableSchemas *response;
	const Pb__TableSchema *schema;
	RpcCall *call;

	if (!client->master_known && !bootstrap_find_master(client, timeout))
		return false;
	call = ask_about_table(client, &client->master, &get_descriptors, table, timeout);
	client->master_known = rpc_call_finish(call);
	response = call->response;
	if (response == NULL || response->n_schemas != 1)
		return false;

	schema = response->schemas[0];
	*descriptor = (TableDescriptor){0};
	for (size_t i = 0; i < schema->n_families; i++)
		descriptor->has_ttl = descriptor->has_ttl || family_has_ttl(schema->families[i]);
	for (size_t i = 0; i < schema->n_properties; i++)
	{
		const Pb__Property *property = schema->properties[i];

		if (bytes_has_prefix(from_binary(property->name), bytes_of_string(COPROCESSOR_PREFIX)))
			descriptor->coprocessors =
				lappend(descriptor->coprocessors, bytes_to_string(from_binary(property->value)));
	}
	return true;
}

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
		call = ask_about_table(client, server, &get_region_load, table, timeout);
		if (!rpc_call_finish(call))
			return false;
		response = call->response;
		if (response->n_loads > 0)
			qsort(response->loads, response->n_loads, sizeof(Pb__RegionLoad *), compare_loads);
		for_each_cell(lc, regions, first)
		{
			const Region *region = lfirst(lc);

			if (region->server.port != server->port ||
				strcmp(region->server.host, server->host) != 0)
				continue;
			sizes[foreach_current_index(lc)] = size_of_region(response, region);
			measured = bms_add_member(measured, foreach_current_index(lc));
		}
	}
	return true;
}
