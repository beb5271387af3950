/*
 * run.c
 *		Versions of rows that have spilled to a file, in order.
 *
 * Memory holds only the last key of each block, and a Bloom filter of all keys.  A load of new
 * keys asks about each of them, and the filter answers nearly all without reading.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "src/pending/run.h"
#include "src/pending/spool.h"

#define BLOCK_BYTES 16384

/* PostgreSQL's own Bloom filter takes at least 1 MB, and a load into partitions has many runs. */
#define KEYS_PER_FILTER_WORD 4
#define BITS_PER_KEY 5

typedef struct Block
{
	int64 position;
	Bytes last_key;
} Block;

struct Run
{
	MemoryContext context;
	Spool *spool;
	List *blocks;
	uint64 *filter;
	int64 filter_words;
	int64 length;

	/* The block being filled. */
	StringInfoData filling;
	int last_version_at;
};

/* It is freed with the current memory context, unless run_finish gives it another. */
Run *
run_create(int64 expected_versions)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw run", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Run *run = palloc0(sizeof(Run));

	run->context = context;
	run->spool = spool_create();
	run->filter_words = expected_versions / KEYS_PER_FILTER_WORD + 1;
	run->filter =
		palloc_extended(run->filter_words * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	initStringInfo(&run->filling);
	MemoryContextSwitchTo(caller);
	return run;
}

/* Returns the key's word of the filter, and sets *bits to its bits in that word. */
static uint64 *
filter_word(const Run *run, Bytes key, uint64 *bits)
{
	uint64 hash = hash_bytes_extended(key.data, key.len, 0);

	*bits = 0;
	for (int i = 0; i < BITS_PER_KEY; i++, hash >>= 6)
		*bits |= UINT64CONST(1) << (hash & 63);
	return &run->filter[hash % run->filter_words];
}

static void
end_block(Run *run)
{
	Bytes content = bytes_of_buffer(&run->filling);
	Bytes last_version = bytes_slice(content, run->last_version_at, content.len);
	MemoryContext caller;
	Block *block;

	if (content.len == 0)
		return;
	caller = MemoryContextSwitchTo(run->context);
	block = palloc(sizeof(Block));
	*block = (Block){spool_append(run->spool, content), bytes_copy(take_sized(&last_version))};
	run->blocks = lappend(run->blocks, block);
	resetStringInfo(&run->filling);
	MemoryContextSwitchTo(caller);
}

void
run_add(Run *run, const Version *version)
{
	uint64 bits;
	uint64 *word = filter_word(run, version->key, &bits);

	*word |= bits;
	run->last_version_at = run->filling.len;
	append_sized(&run->filling, version->key);
	append_sized(&run->filling, version->content);
	append_size(&run->filling, version->number);
	append_size(&run->filling, version->command);
	run->length++;
	if (run->filling.len >= BLOCK_BYTES)
		end_block(run);
}

void
run_finish(Run *run, MemoryContext parent)
{
	end_block(run);
	pfree(run->filling.data);
	spool_finish(run->spool);
	MemoryContextSetParent(run->context, parent);
}

void
run_destroy(Run *run)
{
	MemoryContextDelete(run->context);
}

int64
run_length(const Run *run)
{
	return run->length;
}

static Bytes
last_key_of(const Run *run, int block)
{
	return ((const Block *) list_nth(run->blocks, block))->last_key;
}

bool
run_may_hold(Run *run, Bytes key)
{
	const uint64 *word;
	uint64 bits;

	if (run->blocks == NIL ||
		bytes_compare(key, last_key_of(run, list_length(run->blocks) - 1)) > 0)
		return false;
	word = filter_word(run, key, &bits);
	return (*word & bits) == bits;
}

void
run_cursor_next(RunCursor *cursor)
{
	if (cursor->unread.len == 0)
	{
		MemoryContext caller;
		int64 position;

		cursor->at_end = cursor->next_block == list_length(cursor->run->blocks);
		if (cursor->at_end)
			return;
		if (cursor->block.data)
			pfree((uint8 *) cursor->block.data);
		cursor->block = NO_BYTES;
		position = ((const Block *) list_nth(cursor->run->blocks, cursor->next_block++))->position;
		caller = MemoryContextSwitchTo(cursor->context);
		cursor->block = cursor->unread = spool_read(cursor->run->spool, &position);
		MemoryContextSwitchTo(caller);
	}
	cursor->version.key = take_sized(&cursor->unread);
	cursor->version.content = take_sized(&cursor->unread);
	cursor->version.number = take_size(&cursor->unread);
	cursor->version.command = (CommandId) take_size(&cursor->unread);
}

/* Moves forward, if need be, to the first version whose key is not before "from". */
void
run_cursor_seek(RunCursor *cursor, Bytes from)
{
	int low = cursor->next_block;
	int high = list_length(cursor->run->blocks);

	if (cursor->at_end)
		return;
	if (low == 0 || bytes_compare(last_key_of(cursor->run, low - 1), from) < 0)
	{
		while (low < high)
		{
			int middle = low + (high - low) / 2;

			if (bytes_compare(last_key_of(cursor->run, middle), from) < 0)
				low = middle + 1;
			else
				high = middle;
		}
		cursor->next_block = low;
		cursor->unread = NO_BYTES;
		run_cursor_next(cursor);
	}
	while (!cursor->at_end && bytes_compare(cursor->version.key, from) < 0)
		run_cursor_next(cursor);
}

/* It keeps its block in the current memory context. */
RunCursor
run_cursor(Run *run, Bytes from)
{
	RunCursor cursor = {run, CurrentMemoryContext};

	run_cursor_seek(&cursor, from);
	return cursor;
}
