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

static bool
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
	client->has_reached_cluster = true;
	client->meta_server_known = read_server_name(server, &client->meta_server);
	if (!client->meta_server_known)
		failure_set(failure, FAILURE_RELOCATE, ERRCODE_CONNECTION_FAILURE,
					"No server holds hbase:meta.");
	return client->meta_server_known;
}

static bool
ask_zookeeper(RpcClient *client, const Address *seed, Failure *failure)
{
	const HBaseConfig *config = &client->base.config;
	char *path = psprintf("%s/meta-region-server", config->znode_parent);
	Pb__MetaZnode *znode;
	Bytes value;

	if (!zookeeper_read(seed, path, config->connect_timeout, &value, failure))
		return false;
	znode = wire_unpack_stored(&pb__meta_znode__descriptor, value);
	return accept_meta_server(
		client, znode && znode->state == REGION_STATE_OPEN ? znode->server : NULL, failure);
}

static bool
ask_master(RpcClient *client, const Address *seed, Failure *failure)
{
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
	const HBaseConfig *config = &client->base.config;
	bool by_zookeeper = config->bootstrap == BOOTSTRAP_ZOOKEEPER;
	const char *hint = by_zookeeper ? "Check the server's \"zookeeper\" option, and that the "
									  "quorum is running and reachable from this host."
									: "Check the server's \"masters\" option, and that HBase is "
									  "running and reachable from this host.";
	StringInfoData reasons;
	Failure latest = {0};

	initStringInfo(&reasons);
	for (int i = 0; i < config->seeds.count; i++)
	{
		if ((by_zookeeper ? ask_zookeeper : ask_master)(client, &config->seeds.items[i], &latest))
			return true;
		appendStringInfo(&reasons, "%s%s", i > 0 ? " " : "", latest.text);
		if (latest.hint && latest.kind != FAILURE_UNCLEAR)
			hint = latest.hint;
	}

	/* A cluster that has never answered is more likely misnamed than down, so say so at once. */
	if (latest.kind == FAILURE_FATAL)
		failure_set(failure, FAILURE_FATAL, latest.sqlstate, "%s", reasons.data);
	else
		failure_set(failure, client->has_reached_cluster ? FAILURE_RELOCATE : FAILURE_FATAL,
					ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION, "%s", reasons.data);
	failure->hint = hint;
	return false;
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
			answer = wire_unpack_stored(&pb__active_master__descriptor, value);
		client->master_known = answer && read_server_name(answer->server, &client->master);
	}
	return client->master_known;
}
