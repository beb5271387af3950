/*
 * statement_targets.c
 *		Targets that run a whole statement against a recording of a real server.
 *
 * An input is the number of a piece of the recording, and what to put in its place.  So every reply
 * and every row of the catalog gets to the code that uses it.  Each run starts with no connection,
 * and must leave none behind, however it ends.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/memutils.h"

#include "src/catalog/remote_table.h"
#include "test/fuzz/tape.h"

#define NUMBER_BYTES 2

typedef struct Statement
{
	const char *sql;
	PieceKind kind;
	Tape tape;
	bool is_recorded;
} Statement;

static void
run_statement(void *state, Bytes input)
{
	Statement *statement = state;
	int number = input.len < NUMBER_BYTES ? -1 : (int) read_big_endian(input.data, NUMBER_BYTES);

	if (statement->is_recorded)
		tape_play(&statement->tape, statement->kind, number,
				  bytes_slice(input, NUMBER_BYTES, input.len));
	else
		tape_record(&statement->tape);
	SPI_execute(statement->sql, false, 0);
	SPI_freetuptable(SPI_tuptable);
}

static void
disconnect(void)
{
	/* Closing a connection holds it for as long as the current context lasts. */
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fuzz closing", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	remote_table_forget_all();
	connection_close(InvalidOid);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	tape_stop();
	for (MemoryContext child = TopMemoryContext->firstchild; child; child = child->nextchild)
	{
		if (strcmp(child->name, "phx_fdw client") == 0)
			fuzz_fail("a client is still pinned");
	}
}

static Statement *
record_statement(const char *sql, PieceKind kind, List **seeds)
{
	Statement *statement = palloc(sizeof(Statement));
	ListCell *lc;

	*statement = (Statement){sql, kind, {CurrentMemoryContext}};
	disconnect();
	if (!fuzz_try(&replies_target, statement, NO_BYTES))
		fuzz_fail("this fails: %s", sql);
	statement->is_recorded = true;
	if (!fuzz_try(&replies_target, statement, NO_BYTES))
		fuzz_fail("this fails when it is played back: %s", sql);

	foreach(lc, statement->tape.pieces[kind])
	{
		StringInfoData seed;

		initStringInfo(&seed);
		append_big_endian(&seed, foreach_current_index(lc), NUMBER_BYTES);
		append_bytes(&seed, *(Bytes *) lfirst(lc));
		if (seed.len > NUMBER_BYTES)
			*seeds = lappend(*seeds, bytes_boxed(bytes_of_buffer(&seed)));
	}
	return statement;
}

static void *
prepare_replies(const char *sql, List **seeds)
{
	return record_statement(sql, PIECE_RECEIVED, seeds);
}

static void *
prepare_read_rows(const char *sql, List **seeds)
{
	return record_statement(sql, PIECE_ROW, seeds);
}

const FuzzTarget replies_target = {"replies", prepare_replies, run_statement, disconnect};
const FuzzTarget read_rows_target = {"read_rows", prepare_read_rows, run_statement, disconnect};
