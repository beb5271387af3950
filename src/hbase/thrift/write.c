/*
 * write.c
 *		Mutations through a gateway, as a series of requests.
 *
 * Unguarded rows go in lists, unless they mix values and markers.  A guarded row takes a request of
 * its own, whose guard tests one cell.  Just before, a trial reads a few rows under their whole
 * guards, so that only a change in between can go unnoticed.
 *
 * The gateway repeats by itself a request that it thinks has failed, and gives it no deadline that
 * we know.  Either may make a guard refuse a write because that very write has been applied.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/thrift/reply.h"
#include "src/hbase/thrift/write.h"

/* HBase's client waits this long before it tries again, by default. */
#define GATEWAY_PAUSE_MS 100

/* The last of them is written this many requests after it was read. */
#define ROWS_PER_TRIAL 10

/* For field headers and lengths. */
#define ROW_OVERHEAD 64
#define CELL_OVERHEAD 40

typedef enum StepKind
{
	STEP_TRIAL,
	STEP_GUARDED,
	STEP_UNGUARDED,
} StepKind;

typedef struct Step
{
	StepKind kind;
	GatewayRequest request;
	List *rows; /* positions among the mutations */
} Step;

typedef struct GatewayWrite
{
	GatewayCall call;
	Guard guard;
	List *steps;
	int position; /* of the step under way */
	bool is_curtailed;
	Outcome *outcomes;
} GatewayWrite;

/* A step whose request is still being built. */
typedef struct Draft
{
	StepKind kind;
	const char *method;
	void *arguments;
	List *rows;
	int64 bytes;
} Draft;

static GByteArray *
table_name(const char *table)
{
	return request_bytes(bytes_of_string(table));
}

/* Leaves the draft empty. */
static void
add_step(GatewayWrite *write, Draft *draft)
{
	MemoryContext caller;
	Step *step;

	if (draft->rows == NIL)
		return;
	caller = MemoryContextSwitchTo(write->call.context);
	step = palloc(sizeof(Step));
	*step = (Step){draft->kind, request_pack(&write->call, draft->method, draft->arguments),
				   list_copy(draft->rows)};
	write->steps = lappend(write->steps, step);
	MemoryContextSwitchTo(caller);
	*draft = (Draft){draft->kind, draft->method};
}

/* Ends the draft if it has no room for so many bytes.  Returns whether a new one has begun. */
static bool
join_draft(GatewayWrite *write, Draft *draft, int row, int64 bytes, GType type)
{
	bool is_new;

	if (draft->bytes + bytes > REQUEST_TARGET_BYTES)
		add_step(write, draft);
	if ((is_new = draft->rows == NIL))
		draft->arguments = request_arguments(type);
	draft->rows = lappend_int(draft->rows, row);
	draft->bytes += bytes;
	return is_new;
}

static void
plan_guarded_group(GatewayWrite *write, const char *table, Mutation **mutations, int from, int to)
{
	Draft trial = {STEP_TRIAL, "existsAll"};

	for (int i = from; i < to; i++)
	{
		Bytes filter = trial_filter(mutations[i]);
		int64 bytes = ROW_OVERHEAD + mutations[i]->changes.key.len + filter.len +
					  row_size(&mutations[i]->expected);

		if (join_draft(write, &trial, i, bytes, T_TYPE_GETS_CALL))
			T_GETS_CALL(trial.arguments)->table = table_name(table);
		fill_trial(request_append(T_GETS_CALL(trial.arguments)->gets, T_TYPE_GET), mutations[i],
				   filter);
	}
	add_step(write, &trial);

	for (int i = from; i < to; i++)
	{
		TGuardedRowCall *arguments = request_arguments(T_TYPE_GUARDED_ROW_CALL);

		arguments->table = table_name(table);
		fill_guard(arguments, mutations[i]);
		fill_row_changes(arguments->changes, mutations[i]);
		add_step(write, &(Draft){STEP_GUARDED, "checkAndMutate", arguments, list_make1_int(i)});
	}
}

/* A guard protects only one sum, so a row with more comes right after its trial. */
static void
plan_guarded(GatewayWrite *write, const char *table, Mutation **mutations, int count)
{
	for (int from = 0, to = 1; from < count; from = to++)
	{
		while (to < Min(count, from + ROWS_PER_TRIAL) && mutations[to]->sums.ncells < 2)
			to++;
		plan_guarded_group(write, table, mutations, from, to);
	}
}

static bool
is_of_one_kind(const Row *changes)
{
	for (int i = 1; i < changes->ncells; i++)
	{
		if (changes->cells[i].kind != changes->cells[0].kind)
			return false;
	}
	return true;
}

static void
plan_unguarded(GatewayWrite *write, const char *table, Mutation **mutations, int count)
{
	Draft puts = {STEP_UNGUARDED, "putMultiple"};
	Draft deletes = {STEP_UNGUARDED, "deleteMultiple"};

	for (int i = 0; i < count; i++)
	{
		const Row *changes = &mutations[i]->changes;
		int64 bytes = ROW_OVERHEAD + row_size(changes) + CELL_OVERHEAD * (int64) changes->ncells +
					  attributes_size(mutations[i]->attributes);

		if (!is_of_one_kind(changes))
		{
			TRowCall *arguments = request_arguments(T_TYPE_ROW_CALL);

			arguments->table = table_name(table);
			fill_row_changes(arguments->changes, mutations[i]);
			add_step(write, &(Draft){STEP_UNGUARDED, "mutateRow", arguments, list_make1_int(i)});
		}
		else if (changes->cells[0].kind == CELL_VALUE)
		{
			if (join_draft(write, &puts, i, bytes, T_TYPE_PUTS_CALL))
				T_PUTS_CALL(puts.arguments)->table = table_name(table);
			fill_put(request_append(T_PUTS_CALL(puts.arguments)->puts, T_TYPE_PUT), mutations[i]);
		}
		else
		{
			if (join_draft(write, &deletes, i, bytes, T_TYPE_DELETES_CALL))
				T_DELETES_CALL(deletes.arguments)->table = table_name(table);
			fill_delete(request_append(T_DELETES_CALL(deletes.arguments)->deletes, T_TYPE_DELETE),
						mutations[i], changes->cells[0].kind);
		}
	}
	add_step(write, &puts);
	add_step(write, &deletes);
}

static void
set_outcomes(GatewayWrite *write, const Step *step, Outcome outcome)
{
	ListCell *lc;

	foreach(lc, step->rows)
		write->outcomes[lfirst_int(lc)] = outcome;
}

static void
take_trial(GatewayWrite *write, const Step *step)
{
	WireCursor *result = &write->call.result;
	ListCell *lc;

	if (wire_list(result, write->call.result_type, WIRE_BOOL) != list_length(step->rows))
		wire_reject(result);
	foreach(lc, step->rows)
	{
		bool found = wire_number(result, WIRE_BOOL);

		if (result->state == WIRE_OK && found == (write->guard == GUARD_ABSENT))
			write->outcomes[lfirst_int(lc)] = OUTCOME_REFUSED;
	}
}

/* A refusal that comes sooner than the gateway would repeat the request is certain. */
static Outcome
take_verdict(GatewayCall *call)
{
	if (wire_number(&call->result, call->result_type))
		return OUTCOME_APPLIED;
	if (call->result.state != WIRE_OK ||
		TimestampDifferenceExceeds(call->sent_at, GetCurrentTimestamp(), GATEWAY_PAUSE_MS))
		return OUTCOME_UNKNOWN;
	return OUTCOME_REFUSED;
}

static void
take_step(GatewayCall *call)
{
	GatewayWrite *write = (GatewayWrite *) call;
	const Step *step = list_nth(write->steps, write->position);

	if (step->kind == STEP_TRIAL)
		take_trial(write, step);
	else
		set_outcomes(write, step,
					 step->kind == STEP_GUARDED ? take_verdict(call) : OUTCOME_APPLIED);
	if (!reply_was_sound(call) || write->is_curtailed)
		return;
	while (++write->position < list_length(write->steps))
	{
		step = list_nth(write->steps, write->position);
		if (write->outcomes[linitial_int(step->rows)] == OUTCOME_UNSENT)
		{
			gateway_call_send(call, step->request);
			break;
		}
	}
}

Call *
gateway_mutate(HBaseClient *client, const Region *region, const char *table, Mutation **mutations,
			   int count, int timeout)
{
	GatewayWrite *write =
		(GatewayWrite *) gateway_call_create(client, timeout, sizeof(GatewayWrite));

	write->call.on_result = take_step;
	write->guard = mutations[0]->guard;
	write->outcomes = MemoryContextAllocZero(write->call.context, count * sizeof(Outcome));
	if (write->guard == GUARD_COPROCESSOR)
		elog(ERROR, "a gateway cannot return a coprocessor's answer");
	if (write->guard == GUARD_NONE)
		plan_unguarded(write, table, mutations, count);
	else
		plan_guarded(write, table, mutations, count);
	return gateway_call_start(&write->call, ((Step *) linitial(write->steps))->request);
}

/* The rows of the steps that are left stay unsent. */
void
gateway_curtail(Call *base)
{
	GatewayWrite *write = (GatewayWrite *) base;

	write->is_curtailed = true;
	gateway_call_withdraw(&write->call);
}

/*
 * The gateway's own earlier try may have been applied, and so may part of a list.  Only an error
 * that would have met every try and every row proves otherwise.
 */
static bool
step_had_no_effect(const GatewayCall *call, const Step *step)
{
	const Failure *failure = &call->base.failure;
	int count = list_length(step->rows);

	if (step->kind == STEP_TRIAL || !call->base.answered)
		return step->kind == STEP_TRIAL || failure->not_run;
	return failure->not_run && failure->kind == FAILURE_FATAL &&
		   (count == 1 || strstr(failure->text, psprintf("Failed %d actions", count)));
}

void
gateway_read_outcomes(Call *base, Mutation **mutations, int count)
{
	GatewayWrite *write = (GatewayWrite *) base;
	const Step *failed =
		gateway_call_failed(&write->call) ? list_nth(write->steps, write->position) : NULL;
	ListCell *lc;

	if (failed && !(base->failure.not_run = step_had_no_effect(&write->call, failed)))
	{
		set_outcomes(write, failed, OUTCOME_UNKNOWN);
		foreach(lc, base->answered ? NIL : failed->rows)
			mutations[lfirst_int(lc)]->may_run_late = true;
	}
	for (int i = 0; i < count; i++)
	{
		bool is_doubtful = write->outcomes[i] == OUTCOME_REFUSED && mutations[i]->may_run_late &&
						   !mutations[i]->leaves_proof;

		mutations[i]->outcome = is_doubtful ? OUTCOME_UNKNOWN : write->outcomes[i];
		mutations[i]->may_be_refused =
			write->outcomes[i] == OUTCOME_UNKNOWN && !(failed && list_member_int(failed->rows, i));
	}
}
