/*
 * write.c
 *		Mutations as Multi calls.
 *
 * A mutation is a Put, a Delete or both.  One that HBase itself guards is a RegionAction of its
 * own.  The others share one, which is atomic if it must keep a Put and a Delete together.
 */
#include "postgres.h"

#include "src/hbase/filter.h"
#include "src/hbase/rpc/endpoint.h"
#include "src/hbase/rpc/read.h"
#include "src/hbase/rpc/write.h"

#define DURABILITY_SKIP_WAL 1

typedef struct Request
{
	Pb__MultiRequest multi;
	Pb__RegionName *region;
	StringInfoData cells;

	/* Mutations mostly have the same attributes. */
	List *attributes;
	Pb__NamedBytes **attribute_messages;
	size_t nattributes;
} Request;

static bool
has_own_action(const Mutation *mutation)
{
	return mutation->guard == GUARD_ABSENT || mutation->guard == GUARD_CELLS;
}

static bool
needs_atomic_batch(Mutation **mutations, int count)
{
	for (int i = 0; i < count; i++)
	{
		int markers = row_count_markers(&mutations[i]->changes);

		if (markers > 0 && markers < mutations[i]->changes.ncells)
			return true;
	}
	return false;
}

static Pb__RegionAction *
add_region_action(Request *request, int nmutations, bool atomic)
{
	Pb__RegionAction *batch = palloc(sizeof(Pb__RegionAction));

	pb__region_action__init(batch);
	batch->region = request->region;
	batch->has_atomic = batch->atomic = atomic;
	batch->actions = palloc(2 * nmutations * sizeof(Pb__Action *));
	request->multi.regions[request->multi.n_regions++] = batch;
	return batch;
}

/* Adds the mutation's values as a Put, or its markers as a Delete, if it has any. */
static void
add_action(Request *request, Pb__RegionAction *batch, const Mutation *mutation, bool is_put)
{
	const Row *changes = &mutation->changes;
	Pb__Mutation message = PB__MUTATION__INIT;
	bool whole_row = !is_put && changes->cells[0].family.len == 0;
	Pb__Action *action;

	for (int i = 0; i < changes->ncells && !whole_row; i++)
	{
		if ((changes->cells[i].kind == CELL_VALUE) != is_put)
			continue;
		wire_append_cell(&request->cells, changes->key, &changes->cells[i],
						 time_of_change(mutation, &changes->cells[i]));
		message.cell_count++;
	}
	if (message.cell_count == 0 && !whole_row)
		return;

	if (request->attributes != mutation->attributes)
	{
		request->attributes = mutation->attributes;
		request->nattributes = 0;
		request->attribute_messages =
			rpc_attribute_messages(mutation->attributes, &request->nattributes);
	}
	message.row = to_binary(changes->key);
	message.type = is_put ? MUTATE_PUT : MUTATE_DELETE;
	message.has_timestamp = whole_row;
	message.timestamp = mutation->timestamp;
	message.attributes = request->attribute_messages;
	message.n_attributes = request->nattributes;
	message.has_durability = mutation->skip_wal;
	message.durability = DURABILITY_SKIP_WAL;

	action = palloc(sizeof(Pb__Action));
	pb__action__init(action);
	action->index = batch->n_actions;
	action->mutation = memcpy(palloc(sizeof(message)), &message, sizeof(message));
	batch->actions[batch->n_actions++] = action;
}

Pb__Condition *
rpc_condition(const Mutation *mutation)
{
	Pb__Condition *condition = palloc(sizeof(Pb__Condition));
	const Cell *first = mutation->expected.cells;
	bool wants_cells = mutation->guard == GUARD_CELLS;

	pb__condition__init(condition);
	condition->row = to_binary(mutation->changes.key);
	if (wants_cells &&
		(mutation->expected.ncells != 1 || first->kind != CELL_VALUE || first->value.len == 0))
	{
		condition->filter = filter_for_cells(&mutation->expected);
		return condition;
	}

	/* Unlike a filter, this reads only one cell, and one that is missing is equal to no bytes. */
	condition->has_family = condition->has_qualifier = condition->has_test = true;
	condition->family = to_binary(first->family);
	condition->qualifier = to_binary(first->qualifier);
	condition->test = COMPARE_EQUAL;
	condition->comparator = binary_comparator(wants_cells ? first->value : NO_BYTES);
	return condition;
}

Call *
rpc_mutate(HBaseClient *client, const Region *region, const char *table, Mutation **mutations,
		   int count, int timeout)
{
	Channel *channel = rpc_channel((RpcClient *) client, &region->server, CLIENT_SERVICE);
	Request request = {PB__MULTI_REQUEST__INIT, rpc_region_name(region->name)};
	Pb__RegionAction *batch = NULL;

	if (mutations[0]->together)
		return rpc_mutate_together(channel, region, mutations, count, timeout);
	initStringInfo(&request.cells);
	request.multi.regions = palloc(count * sizeof(Pb__RegionAction *));
	for (int i = 0; i < count; i++)
	{
		if (has_own_action(mutations[i]))
		{
			batch = add_region_action(&request, 1, true);
			batch->condition = rpc_condition(mutations[i]);
		}
		else if (batch == NULL)
			batch = add_region_action(&request, count, needs_atomic_batch(mutations, count));
		add_action(&request, batch, mutations[i], true);
		add_action(&request, batch, mutations[i], false);
	}
	return &rpc_call_start(channel, &multi_method, &request.multi, bytes_of_buffer(&request.cells),
						   timeout, sizeof(RpcCall))
				->base;
}

static void
set_outcomes(Mutation **mutations, int count, Outcome outcome)
{
	for (int i = 0; i < count; i++)
		mutations[i]->outcome = outcome;
}

/* The call keeps the worst of its failures. */
static Outcome
outcome_of_exception(RpcCall *call, const Pb__NamedBytes *exception)
{
	Failure failure;

	failure_from_exception(&failure, exception->name, from_binary(exception->value), false);
	if (failure.kind > call->base.failure.kind)
		call->base.failure = failure;
	return failure.not_run ? OUTCOME_UNSENT : OUTCOME_UNKNOWN;
}

static bool
is_refusal(const Mutation *mutation, const Pb__Result *result)
{
	const Pb__InlineCell *cell;

	if (mutation->guard != GUARD_COPROCESSOR || result == NULL || result->n_inline_cells == 0)
		return false;
	cell = protobuf_unpack(&pb__inline_cell__descriptor, from_binary(result->inline_cells[0]));
	return cell && bytes_equal(from_binary(cell->value), mutation->refusal);
}

/* Here each mutation is one action.  A region that closes fails actions that it may have run. */
static void
read_plain_batch(RpcCall *call, const Pb__RegionOutcome *batch, Mutation **mutations, int count)
{
	int answered = 0;

	for (size_t i = 0; i < batch->n_actions; i++)
	{
		const Pb__ActionOutcome *action = batch->actions[i];
		Mutation *mutation = action->index < (uint32) count ? mutations[action->index] : NULL;

		if (mutation == NULL)
			continue;
		answered++;
		if (action->exception == NULL)
			mutation->outcome =
				is_refusal(mutation, action->result) ? OUTCOME_REFUSED : OUTCOME_APPLIED;
		else if (outcome_of_exception(call, action->exception) == OUTCOME_UNSENT &&
				 call->base.failure.kind == FAILURE_FATAL)
			mutation->outcome = OUTCOME_UNSENT;
	}
	if (answered != count)
		rpc_call_reject(call, "has the wrong number of results");
}

static Outcome
outcome_of_atomic_batch(RpcCall *call, const Pb__RegionOutcome *batch, bool is_guarded)
{
	for (size_t i = 0; i < batch->n_actions; i++)
	{
		if (batch->actions[i]->exception)
			return outcome_of_exception(call, batch->actions[i]->exception);
	}
	if (is_guarded && !batch->has_condition_held)
	{
		rpc_call_reject(call, "does not say whether a condition held");
		return OUTCOME_UNKNOWN;
	}
	return is_guarded && !batch->condition_held ? OUTCOME_REFUSED : OUTCOME_APPLIED;
}

void
rpc_read_outcomes(Call *base, Mutation **mutations, int count)
{
	RpcCall *call = (RpcCall *) base;
	const Pb__MultiResponse *response = call->response;
	bool is_guarded = has_own_action(mutations[0]);
	int per_batch = is_guarded ? 1 : count;

	set_outcomes(mutations, count,
				 response == NULL && base->failure.not_run ? OUTCOME_UNSENT : OUTCOME_UNKNOWN);
	if (mutations[0]->together)
		set_outcomes(mutations, count, rpc_outcome_together(call));
	if (response == NULL || mutations[0]->together)
		return;
	if (response->n_regions != (size_t) (count / per_batch))
	{
		rpc_call_reject(call, "has the wrong number of results");
		return;
	}
	for (size_t i = 0; i < response->n_regions; i++)
	{
		const Pb__RegionOutcome *batch = response->regions[i];

		if (batch->exception)
			set_outcomes(mutations + i, per_batch, outcome_of_exception(call, batch->exception));
		else if (is_guarded || needs_atomic_batch(mutations, count))
			set_outcomes(mutations + i, per_batch,
						 outcome_of_atomic_batch(call, batch, is_guarded));
		else
			read_plain_batch(call, batch, mutations, count);
	}
}
