/*
 * transport.h
 *		What a wire protocol provides to the rest of the client.
 *
 * A transport makes single attempts at single regions.  It reports trouble on the network or in
 * the cluster as a Failure, and throws only for an interrupt or a lack of memory.  Splitting the
 * work, retrying and resuming are done above it.
 */
#ifndef PHX_TRANSPORT_H
#define PHX_TRANSPORT_H

#include "src/base/row.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/mutation.h"
#include "src/hbase/query.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/hbase/survey.h"

/* The size that replies aim at, as the server counts it. */
#define REPLY_TARGET_BYTES (2 * 1024 * 1024)

/* A request on its way.  A transport embeds this at the start of its own state. */
typedef struct Call
{
	HBaseClient *client;
	bool done;
	bool answered; /* so the server has stopped working on it */
	Failure failure;
} Call;

typedef struct Reply
{
	Row *rows; /* they point into the call */
	int nrows;
	bool last_row_cut;		 /* the last row may go on in the next reply */
	bool last_row_is_proven; /* it is known not to have come early */
	bool starts_over;		 /* a row that the last reply cut comes again from its start */
	bool more;				 /* the scan goes on in this region */
	int keys_answered;		 /* how many of the keys, from the first, get_rows has dealt with */
	int fitting_rows;		 /* how many the next request of a scan should ask for at most, or 0 */
	int64 bytes;
	int64 rows_examined;
} Reply;

typedef struct Transport
{
	/* If no server limits a scan's replies by size: the most rows to ask for at first. */
	int blind_scan_rows;
	bool has_coprocessor_guards;

	/* Allocates the state in the current memory context. */
	HBaseClient *(*create)(void);

	/* Blocks.  Reads backwards from one key to another, or the one row if they are equal. */
	bool (*scan_meta)(HBaseClient *client, const HBaseQuery *query, Bytes from, Bytes to,
					  int max_rows, Reply *reply, Failure *failure);

	/* This blocks too, and may fail without a word.  NULL if sizes are not to be had. */
	bool (*measure_regions)(HBaseClient *client, const char *table, List *regions, int timeout,
							RegionSize *sizes);

	/* So do these, which ask the master.  A change is complete when the call returns. */
	bool (*describe_table)(HBaseClient *client, const char *table, int timeout,
						   TableDescriptor *descriptor, Failure *failure);
	bool (*list_tables)(HBaseClient *client, const char *namespace, List **tables,
						Failure *failure);
	bool (*change_schema)(HBaseClient *client, const SchemaChange *change, Failure *failure);

	/* Likewise.  Gives HBase's version, and an Address for each region server.  May be NULL. */
	bool (*describe_cluster)(HBaseClient *client, Bytes *version, List **servers, Failure *failure);

	/* This blocks as well.  NULL if coprocessors cannot be called. */
	bool (*call_endpoint)(HBaseClient *client, const Region *region, const EndpointCall *call,
						  Bytes *reply, Failure *failure);

	/* These only queue a request.  The ranges ascend, and lie within the region. */
	Call *(*get_rows)(HBaseClient *client, const Region *region, const HBaseQuery *query,
					  const KeyRanges *keys);
	Call *(*open_scan)(HBaseClient *client, const Region *region, const HBaseQuery *query,
					   const KeyRanges *ranges, int max_rows);
	Call *(*continue_scan)(Call *previous, int max_rows);

	/* The mutations are of distinct rows in key order, and have the same kind of guard or are all
	 * "together". */
	Call *(*mutate)(HBaseClient *client, const Region *region, const char *table,
					Mutation **mutations, int count, int timeout);

	/* Makes such a call end with the request that is under way.  NULL if it has only one. */
	void (*curtail)(Call *call);

	/* For such a call that is done.  Sets the call's failure if any mutation had one. */
	void (*read_outcomes)(Call *call, Mutation **mutations, int count);

	/* Sends what is queued, as far as that can be done without blocking. */
	void (*flush)(HBaseClient *client);

	/* Sends and receives for all calls.  Returns when something happened, or at "until". */
	void (*wait)(HBaseClient *client, TimestampTz until);

	/* For a call that is done.  Returns false if it failed, or its reply makes no sense. */
	bool (*read_reply)(Call *call, Reply *reply);

	/* Frees a call, done or not, and ends its scan unless that was continued.  Never throws. */
	void (*release)(Call *call);

	/* Whether waiting would let a released call end its scan. */
	bool (*is_ending_scans)(const HBaseClient *client);

	/* Frees all that is not memory.  Never throws. */
	void (*disconnect)(HBaseClient *client);
} Transport;

extern const Transport rpc_transport;
extern const Transport gateway_transport;

extern void call_hold(Call *call);
extern bool call_await(Call *call, TimestampTz until);

#endif
