/*
 * channel.h
 *		Calls to HBase's services, many at a time on each connection.
 */
#ifndef PHX_CHANNEL_H
#define PHX_CHANNEL_H

#include "lib/ilist.h"

#include "src/hbase/rpc/kerberos.h"
#include "src/hbase/rpc/wire.h"
#include "src/hbase/transport.h"

typedef struct RpcClient
{
	HBaseClient base;
	List *channels;
	KerberosLogin login;

	Address meta_server;
	bool meta_server_known;
	Address master;
	bool master_known;
} RpcClient;

/* One service of one server.  It lasts as long as its client, and reconnects when needed. */
typedef struct Channel
{
	RpcClient *client;
	Socket socket;
	dlist_head pending_calls;
	TimestampTz trusted_until; /* see liveness.c */
	bool is_probed;
	uint32 last_call_id;
	int unanswered_notifications;
} Channel;

typedef struct RpcMethod
{
	const char *service;
	const char *name;
	const ProtobufCMessageDescriptor *response_type;
	int priority;
} RpcMethod;

typedef struct RpcCall RpcCall;

struct RpcCall
{
	Call base;
	MemoryContext context;
	Channel *channel;
	const RpcMethod *method;
	dlist_node pending_link;
	uint32 id;
	TimestampTz deadline;
	bool released;

	Bytes frame;
	void *response; /* NULL unless the call succeeded */
	Bytes cell_block;

	/* Runs before the call is freed, and also if it is released early.  It may not throw. */
	void (*finalize)(RpcCall *call);
};

extern Channel *rpc_channel(RpcClient *client, const Address *address, const char *service);

extern RpcCall *rpc_call_start(Channel *channel, const RpcMethod *method, const void *request,
							   Bytes cells, int timeout, Size state_size);
extern bool rpc_call_finish(RpcCall *call);
extern bool rpc_call_reject(RpcCall *call, const char *problem);
extern void rpc_notify(Channel *channel, const RpcMethod *method, const void *request);

/* Parts of the Transport. */
extern void rpc_flush(HBaseClient *base);
extern void rpc_wait(HBaseClient *base, TimestampTz until);
extern void rpc_release(Call *base);
extern bool rpc_is_ending_scans(const HBaseClient *base);
extern void rpc_disconnect(HBaseClient *base);

#endif
