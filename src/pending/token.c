/*
 * token.c
 *		Values of ctid that stand for a row as a scan read it.
 *
 * A write needs the row's key and all its cells, which a foreign table may not show.  Only ctid
 * travels with a row through joins and sorts, and its six bytes can hold a position in a spool.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "src/base/cleanup.h"
#include "src/pending/history.h"
#include "src/pending/spool.h"
#include "src/pending/token.h"

#define OFFSET_BITS 15

/* It ends with the last scan that issues tokens, or else with the transaction. */
typedef struct Ledger
{
	MemoryContext context;
	Spool *spool;
	StringInfoData buffer;
	List *issuers;
	int active;
} Ledger;

static Ledger *ledger = NULL;
static uintptr_t ledgers_ended = 0;

static void
forget_ledger(void *unused)
{
	ledger = NULL;
	ledgers_ended++;
}

static void
remove_issuer(void *ended_before)
{
	if ((uintptr_t) ended_before == ledgers_ended && --ledger->active == 0)
		MemoryContextDelete(ledger->context);
}

/* Returns the issuer's number.  Its tokens last as long as the current memory context. */
int
token_add_issuer(void *issuer)
{
	MemoryContext caller = CurrentMemoryContext;

	if (ledger == NULL)
	{
		Ledger *fresh;

		MemoryContextSwitchTo(
			AllocSetContextCreate(history_context(), "phx_fdw tokens", ALLOCSET_DEFAULT_SIZES));
		fresh = palloc0(sizeof(Ledger));
		fresh->context = CurrentMemoryContext;
		fresh->spool = spool_create();
		initStringInfo(&fresh->buffer);
		on_context_end(forget_ledger, NULL);
		ledger = fresh;
	}
	MemoryContextSwitchTo(ledger->context);
	ledger->issuers = lappend(ledger->issuers, issuer);
	MemoryContextSwitchTo(caller);
	on_context_end(remove_issuer, (void *) ledgers_ended);
	ledger->active++;
	return list_length(ledger->issuers) - 1;
}

void
token_issue(int issuer, Row row, ItemPointer token)
{
	int64 position;

	resetStringInfo(&ledger->buffer);
	append_size(&ledger->buffer, issuer);
	row_serialize(&ledger->buffer, row);
	position = spool_append(ledger->spool, bytes_of_buffer(&ledger->buffer));
	ItemPointerSet(token, (BlockNumber) (position >> OFFSET_BITS),
				   (OffsetNumber) ((position & ((1 << OFFSET_BITS) - 1)) + FirstOffsetNumber));
}

/* Copies the row into the current memory context, and returns the issuer. */
void *
token_redeem(ItemPointer token, Row *row)
{
	int64 position = ((int64) ItemPointerGetBlockNumber(token) << OFFSET_BITS) +
					 (ItemPointerGetOffsetNumber(token) - FirstOffsetNumber);
	Bytes record = spool_read(ledger->spool, &position);
	int issuer = (int) take_size(&record);

	*row = row_deserialize(&record);
	return list_nth(ledger->issuers, issuer);
}
