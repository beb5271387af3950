/*
 * client.h
 *		One user's access to one HBase cluster.
 */
#ifndef PHX_CLIENT_H
#define PHX_CLIENT_H

#include "nodes/pg_list.h"

#include "src/hbase/address.h"
#include "src/hbase/failure.h"

typedef enum Bootstrap
{
	BOOTSTRAP_ZOOKEEPER,
	BOOTSTRAP_MASTERS,
} Bootstrap;

typedef struct HBaseConfig
{
	const char *name; /* what messages call the cluster */
	Bootstrap bootstrap;
	AddressList seeds;
	char *znode_parent;
	const char *user;
	int connect_timeout; /* in milliseconds */
	int operation_timeout;
} HBaseConfig;

/* A transport embeds this at the start of its own state. */
typedef struct HBaseClient
{
	const struct Transport *transport;
	MemoryContext context;
	HBaseConfig config;
	List *region_caches; /* one for each table; see region.c */
	TimestampTz spare_master_until;
	int pins;
} HBaseClient;

typedef struct SocketInfo
{
	const char *address;
	const char *service;
	int64 requests;
} SocketInfo;

extern HBaseClient *hbase_client_create(const HBaseConfig *config);
extern void hbase_client_pin(HBaseClient *client);
extern void hbase_client_unpin(HBaseClient *client);
extern List *hbase_client_sockets(HBaseClient *client);

extern TimestampTz hbase_deadline(const HBaseClient *client);
extern void hbase_report_failure(const HBaseClient *client, const char *table,
								 const Failure *failure);
extern void hbase_pause_or_fail(HBaseClient *client, const char *table, const Retry *retry,
								TimestampTz deadline);

#endif
