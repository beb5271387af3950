/*
 * endpoint.c
 *		Calls to coprocessors, and among them HBase's own for changing several rows at once.
 */
#include "postgres.h"

#include "src/hbase/rpc/endpoint.h"
#include "src/hbase/rpc/read.h"
#include "src/hbase/rpc/write.h"

#define DELETE_ALL_VERSIONS 1
#define DELETE_WHOLE_FAMILY 2

static RpcCall *
start_endpoint_call(Channel *channel, const Region *region, const EndpointCall *call, int timeout)
{
	static const RpcMethod method = {CLIENT_SERVICE, "ExecService",
									 &pb__endpoint_response__descriptor, 0};
	Pb__EndpointRequest request = PB__ENDPOINT_REQUEST__INIT;
	Pb__EndpointCall message = PB__ENDPOINT_CALL__INIT;

	message.row = to_binary(call->row);
	message.service = (char *) call->service;
	message.method = (char *) call->method;
	message.request = to_binary(call->request);
	request.region = rpc_region_name(region->name);
	request.call = &message;
	return rpc_call_start(channel, &method, &request, NO_BYTES, timeout, sizeof(RpcCall));
}

static Bytes
reply_of(const RpcCall *call)
{
	return from_binary(((const Pb__EndpointResponse *) call->response)->reply->value);
}

bool
rpc_call_endpoint(HBaseClient *client, const Region *region, const EndpointCall *call, Bytes *reply,
				  Failure *failure)
{
	RpcCall *rpc =
		start_endpoint_call(rpc_channel((RpcClient *) client, &region->server, CLIENT_SERVICE),
							region, call, client->config.operation_timeout);

	if (rpc_call_finish(rpc))
		*reply = reply_of(rpc);
	*failure = rpc->base.failure;
	return rpc->response != NULL;
}

/* A cell, in a family of its own. */
typedef struct InlineChange
{
	Pb__FamilyChange family;
	Pb__CellChange cell;
	Pb__CellChange *cells[1];
} InlineChange;

static Pb__FamilyChange *
inline_change(const Cell *cell, int64 time)
{
	InlineChange *change = palloc(sizeof(InlineChange));

	*change = (InlineChange){PB__FAMILY_CHANGE__INIT, PB__CELL_CHANGE__INIT, {&change->cell}};
	change->family.family = to_binary(cell->family);
	change->family.cells = change->cells;
	change->family.n_cells = 1;
	change->cell.qualifier = to_binary(cell->qualifier);
	change->cell.value = to_binary(cell->value);
	change->cell.timestamp = time;
	change->cell.has_value = cell->kind == CELL_VALUE;
	change->cell.has_deletion = cell->kind != CELL_VALUE;
	change->cell.deletion = cell->kind == CELL_DELETED ? DELETE_ALL_VERSIONS : DELETE_WHOLE_FAMILY;
	return &change->family;
}

/* Adds the mutation's values as a Put, and its markers as a Delete. */
static void
add_changes(Pb__MutateRowsRequest *request, const Mutation *mutation)
{
	const Row *changes = &mutation->changes;

	for (int type = MUTATE_PUT; type <= MUTATE_DELETE; type++)
	{
		Pb__Mutation *message = palloc(sizeof(Pb__Mutation));

		pb__mutation__init(message);
		message->row = to_binary(changes->key);
		message->type = type;
		message->inline_cells = palloc(changes->ncells * sizeof(Pb__FamilyChange *));
		for (const Cell *cell = changes->cells; cell < changes->cells + changes->ncells; cell++)
		{
			if ((cell->kind == CELL_VALUE) == (type == MUTATE_PUT))
				message->inline_cells[message->n_inline_cells++] =
					inline_change(cell, time_of_change(mutation, cell));
		}
		if (message->n_inline_cells > 0)
			request->mutations[request->n_mutations++] = message;
	}
}

/* All the mutations and their companions apply, or none does.  Each must have a guard of HBase's.
 */
Call *
rpc_mutate_together(Channel *channel, const Region *region, Mutation **mutations, int count,
					int timeout)
{
	Pb__MutateRowsRequest request = PB__MUTATE_ROWS_REQUEST__INIT;
	EndpointCall call = {NULL, mutations[0]->changes.key, "MultiRowMutationService", "MutateRows"};
	Size rows = count;
	ListCell *lc;

	for (int i = 0; i < count; i++)
		rows += list_length(mutations[i]->companions);
	request.mutations = palloc(2 * rows * sizeof(Pb__Mutation *));
	request.conditions = palloc(count * sizeof(Pb__Condition *));
	for (int i = 0; i < count; i++)
	{
		request.conditions[request.n_conditions++] = rpc_condition(mutations[i]);
		add_changes(&request, mutations[i]);
		foreach(lc, mutations[i]->companions)
			add_changes(&request, lfirst(lc));
	}
	call.request = protobuf_pack(&request);
	return &start_endpoint_call(channel, region, &call, timeout)->base;
}

Outcome
rpc_outcome_together(RpcCall *call)
{
	Failure *failure = &call->base.failure;
	const Pb__MutateRowsResponse *response =
		call->response ? protobuf_unpack(&pb__mutate_rows_response__descriptor, reply_of(call))
					   : NULL;

	if (response)
		return response->processed ? OUTCOME_APPLIED : OUTCOME_REFUSED;

	/* The endpoint may be gone.  If the fault is another, the mutations will meet it when sent
	 * alone. */
	if (call->base.answered && failure->kind == FAILURE_FATAL)
	{
		failure->kind = FAILURE_NONE;
		return OUTCOME_UNKNOWN;
	}
	return failure->not_run ? OUTCOME_UNSENT : OUTCOME_UNKNOWN;
}
