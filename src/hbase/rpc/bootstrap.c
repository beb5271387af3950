/*
 * bootstrap.c
 *		Finding the server of hbase:meta and the active master, through ZooKeeper or the masters.
 */
#include "postgres.h"

#include "src/hbase/rpc/bootstrap.h"
#include "src/hbase/rpc/zookeeper.h"

#define REGION_STATE_OPEN 3

static const RpcMethod get_meta_locations = {"ClientMetaService", "GetMetaRegionLocations",
											 &pb__meta_locations__descriptor, 0};
static const RpcMethod get_active_master = {"ClientMetaService", "GetActiveMaster",
											&pb__active_master__descriptor, 0};

bool
read_server_name(const Pb__ServerName *server, Address *address)
{
	if (server == NULL || server->port > PG_UINT16_MAX)
		return false;
	strlcpy(address->host, server->host, sizeof(address->host));
	address->port = (int) server->port;
	return true;
}

static RpcCall *
call_seed(RpcClient *client, const Address *seed, const RpcMethod *method, int timeout)
{
	Pb__Empty request = PB__EMPTY__INIT;
	RpcCall *call = rpc_call_start(rpc_channel(client, seed, method->service), method, &request,
								   NO_BYTES, timeout, sizeof(RpcCall));

	rpc_call_finish(call);
	return call;
}

/* Takes the answer of a seed that did answer.  NULL means that meta is between servers. */
static bool
accept_meta_server(RpcClient *client, const Pb__ServerName *server, Failure *failure)
{
	client->base.has_reached_cluster = true;
	client->meta_server_known = read_server_name(server, &client->meta_server);
	if (!client->meta_server_known)
		failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"No server holds hbase:meta.");
	return client->meta_server_known;
}

static bool
ask_zookeeper(HBaseClient *base, const Address *seed, Failure *failure)
{
	RpcClient *client = (RpcClient *) base;
	const HBaseConfig *config = &base->config;
	char *path = psprintf("%s/meta-region-server", config->znode_parent);
	Pb__MetaZnode *znode;
	Bytes value;

	if (!zookeeper_read(seed, path, config->connect_timeout, &value, failure))
		return false;
	znode = protobuf_unpack_stored(&pb__meta_znode__descriptor, value);
	return accept_meta_server(
		client, znode && znode->state == REGION_STATE_OPEN ? znode->server : NULL, failure);
}

static bool
ask_master(HBaseClient *base, const Address *seed, Failure *failure)
{
	RpcClient *client = (RpcClient *) base;
	const RpcCall *call =
		call_seed(client, seed, &get_meta_locations, client->base.config.connect_timeout);
	const Pb__MetaLocations *response = call->response;
	const Pb__ServerName *server = NULL;

	if (response == NULL)
	{
		*failure = call->base.failure;
		return false;
	}
	for (size_t i = 0; i < response->n_locations; i++)
	{
		if (response->locations[i]->region->replica == 0)
			server = response->locations[i]->server;
	}
	return accept_meta_server(client, server, failure);
}

/* Asks each seed in turn, and sets client->meta_server. */
bool
bootstrap_find_meta(RpcClient *client, Failure *failure)
{
	bool by_zookeeper = client->base.config.bootstrap == BOOTSTRAP_ZOOKEEPER;
	const char *hint = by_zookeeper ? "Check the server's \"zookeeper\" option, and that the "
									  "quorum is running and reachable from this host."
									: "Check the server's \"masters\" option, and that HBase is "
									  "running and reachable from this host.";

	return hbase_ask_seeds(&client->base, 0, by_zookeeper ? ask_zookeeper : ask_master, hint,
						   failure);
}

/* Asks each seed in turn, and sets client->master. */
bool
bootstrap_find_master(RpcClient *client, int timeout)
{
	const HBaseConfig *config = &client->base.config;

	for (int i = 0; i < config->seeds.count && !client->master_known; i++)
	{
		const Address *seed = &config->seeds.items[i];
		const Pb__ActiveMaster *answer = NULL;
		Failure failure;
		Bytes value;

		if (config->bootstrap == BOOTSTRAP_MASTERS)
			answer = call_seed(client, seed, &get_active_master, timeout)->response;
		else if (zookeeper_read(seed, psprintf("%s/master", config->znode_parent), timeout, &value,
								&failure))
			answer = protobuf_unpack_stored(&pb__active_master__descriptor, value);
		client->master_known = answer && read_server_name(answer->server, &client->master);
	}
	return client->master_known;
}
