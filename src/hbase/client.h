/*
 * client.h
 *		One user's access to one HBase cluster.
 */
#ifndef PHX_CLIENT_H
#define PHX_CLIENT_H

#include "nodes/pg_list.h"

#include "src/hbase/security.h"
#include "src/hbase/socket.h"

typedef enum Bootstrap
{
	BOOTSTRAP_ZOOKEEPER,
	BOOTSTRAP_MASTERS,
	BOOTSTRAP_THRIFT,
} Bootstrap;

/* How a gateway was started.  Nothing is negotiated. */
typedef struct ThriftMode
{
	bool framed;
	bool compact;
} ThriftMode;

typedef struct HBaseConfig
{
	const char *name; /* what messages call the cluster */
	Bootstrap bootstrap;
	AddressList seeds;
	char *znode_parent;
	ThriftMode thrift_mode;
	const char *user;
	KerberosConfig kerberos;
	TlsConfig tls;
	int connect_timeout; /* in milliseconds */
	int operation_timeout;
} HBaseConfig;

/* A transport embeds this at the start of its own state. */
typedef struct HBaseClient
{
	const struct Transport *transport;
	MemoryContext context;
	HBaseConfig config;
	SocketSet sockets;
	bool has_reached_cluster;
	List *region_caches; /* one for each table; see region.c */
	TimestampTz spare_master_until;
	int pins;
} HBaseClient;

typedef bool (*AskSeed)(HBaseClient *client, const Address *seed, Failure *failure);

extern HBaseClient *hbase_client_create(const HBaseConfig *config);
extern void hbase_client_pin(HBaseClient *client);
extern void hbase_client_unpin(HBaseClient *client);
extern void hbase_client_unpin_later(HBaseClient *client);
extern bool hbase_has_coprocessor_guards(const HBaseClient *client);

extern bool hbase_ask_seeds(HBaseClient *client, int first, AskSeed ask, const char *hint,
							Failure *failure);
extern int hbase_call_timeout(const HBaseClient *client);
extern TimestampTz hbase_deadline(const HBaseClient *client);
extern void hbase_report_failure(const HBaseClient *client, const char *table,
								 const Failure *failure);
extern void hbase_pause_or_fail(HBaseClient *client, const char *table, const Retry *retry,
								TimestampTz deadline);

#endif
