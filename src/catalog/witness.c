/*
 * witness.c
 *		Noticing that catalog rows have changed since they were read.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "src/catalog/entry.h"
#include "src/catalog/witness.h"
#include "src/hbase/region.h"

#define MAX_WITNESS_REQUESTS 4

/* The caller adds the keys that it reads, and notes each row that it finds under them. */
Witness *
witness_create(const char *table, const char *qualifier)
{
	Witness *witness = palloc0(sizeof(Witness));

	witness->query.table = table;
	witness->query.cache_blocks = true;
	query_add_cell(&witness->query, bytes_of_string(CATALOG_FAMILY), bytes_of_string(qualifier));
	witness->seen_at = GetCurrentTimestamp();
	return witness;
}

/* The cell's time tells a table from an earlier one of the same name. */
static uint64
row_digest(const Witness *witness, const Row *row)
{
	const QueryFamily *family = linitial(witness->query.families);
	uint64 digest = 0;
	ListCell *lc;

	foreach(lc, family->qualifiers)
	{
		const Cell *cell = row_find_cell(row, family->name, *(Bytes *) lfirst(lc));

		if (cell)
			digest += hash_bytes_extended(
				cell->value.data, cell->value.len,
				hash_bytes_extended(row->key.data, row->key.len, cell->timestamp));
	}
	return digest;
}

/* The keys are copied to where the witness lives. */
void
witness_add_range(Witness *witness, KeyRange range)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(witness));

	key_ranges_add(&witness->keys, bytes_copy(range.start), bytes_copy(range.stop));
	MemoryContextSwitchTo(caller);
}

void
witness_note_row(Witness *witness, const Row *row)
{
	witness->digest += row_digest(witness, row);
}

bool
witness_is_older(const Witness *witness, int64 milliseconds)
{
	TimestampTz now = GetCurrentTimestamp();

	return now < witness->seen_at || (now - witness->seen_at) / 1000 >= milliseconds;
}

static bool
witness_is_due(const Witness *witness)
{
	return witness_is_older(witness, witness->table_is_missing ? MISSING_TABLE_TRUST_MS
															   : witness->trusted_ms);
}

/*
 * Whether all is as it was.  Asks only the witnesses that are due, unless told to distrust all.
 * Requests that the caller has queued leave with ours.
 */
bool
witnesses_agree(List *witnesses, HBaseClient *client, bool distrust)
{
	TimestampTz now = GetCurrentTimestamp();
	List *asked = NIL;
	List *readers = NIL;
	bool agree = true;
	ListCell *lc;
	ListCell *reader;

	foreach(lc, witnesses)
	{
		Witness *witness = lfirst(lc);

		if (!witness_is_due(witness) && (!distrust || witness->table_is_missing))
			continue;
		if (witness->table_is_missing)
		{
			if (hbase_table_exists(client, witness->query.table))
				agree = false;
			else
				witness->seen_at = now;
			continue;
		}
		key_ranges_normalize(&witness->keys);
		asked = lappend(asked, witness);
		readers = lappend(readers, reader_start(client, &witness->query, &witness->keys,
												MAX_WITNESS_REQUESTS, NULL));
	}
	forboth(lc, asked, reader, readers)
	{
		Witness *witness = lfirst(lc);
		uint64 digest = 0;
		const Row *row;

		while ((row = reader_next(lfirst(reader))) != NULL)
			digest += row_digest(witness, row);
		reader_end(lfirst(reader));
		if (digest == witness->digest)
			witness->seen_at = now;
		else
			agree = false;
	}
	return agree;
}
