/*
 * call.h
 *		Calls to a Thrift2 gateway, over a small pool of connections.
 */
#ifndef PHX_THRIFT_CALL_H
#define PHX_THRIFT_CALL_H

#include "lib/ilist.h"

#include "src/hbase/thrift/wire.h"
#include "src/hbase/transport.h"

typedef struct GatewayCall GatewayCall;

typedef struct GatewayClient
{
	HBaseClient base;
	List *links;
	dlist_head queue; /* the calls that wait for a link */
	int gateway;	  /* the seed that we use, or will try first */
	bool gateway_greeted;
	Failure last_failure; /* that made us turn to the next */
} GatewayClient;

/* A connection.  It carries one request at a time, and is reopened when needed. */
#define GREETING_METHOD "getThriftServerType"

typedef struct Link
{
	Socket socket;
	int gateway;
	ThriftMode mode;
	GatewayCall *call; /* NULL while it is idle */
	WireWalk walk;	   /* through the reply so far, if that has no frame */
	uint64 closings;
	bool has_scanners;
} Link;

typedef struct GatewayRequest
{
	const char *method;
	ThriftMode mode;
	Bytes bytes; /* without a frame */
} GatewayRequest;

/* A call may take several requests, one after the other. */
struct GatewayCall
{
	Call base;
	MemoryContext context;
	GatewayRequest request;
	int timeout; /* for each request */
	TimestampTz sent_at;
	TimestampTz deadline;
	dlist_node queue_link;
	Link *link; /* that the latest request went out on */
	bool released;
	bool opens_scanner; /* so its result matters even after a release */

	/* A scanner's number means nothing on another connection, which may lead to another process. */
	Link *scanner_link;
	uint64 scanner_link_closings;
	GatewayRequest farewell; /* what closes the scanner, if this call owns one */

	/* The latest reply, and the value in it; WIRE_STOP if it has none. */
	Bytes frame;
	WireCursor result;
	WireType result_type;
	Bytes kept_frame;

	/* Takes each result, in the call's memory context.  It may fail the call, or send more. */
	void (*on_result)(GatewayCall *call);
};

static inline bool
gateway_call_failed(const GatewayCall *call)
{
	return call->base.failure.kind != FAILURE_NONE;
}

extern GatewayCall *gateway_call_create(HBaseClient *client, int timeout, Size state_size);
extern Call *gateway_call_start(GatewayCall *call, GatewayRequest request);
extern void gateway_call_send(GatewayCall *call, GatewayRequest request);
extern void gateway_call_withdraw(GatewayCall *call);
extern void gateway_call_keep_frame(GatewayCall *call);
extern void gateway_call_own_scanner(GatewayCall *call, GatewayRequest farewell);
extern void gateway_call_take_scanner(GatewayCall *call, GatewayCall *previous);
extern void gateway_close_other_modes(HBaseClient *base);

/* Parts of the Transport. */
extern void gateway_flush(HBaseClient *base);
extern void gateway_wait(HBaseClient *base, TimestampTz until);
extern void gateway_release(Call *base);
extern bool gateway_is_ending_scans(const HBaseClient *base);
extern void gateway_disconnect(HBaseClient *base);

#endif
