/*
 * merge.c
 *		Reading rows that lie under several key prefixes, in the order of what follows the prefix.
 *
 * Each lane has a reader, and all share one allowance of requests and of memory.
 */
#include "postgres.h"

#include <math.h>

#include "lib/binaryheap.h"

#include "src/hbase/merge.h"
#include "src/hbase/transport.h"

#define MIN_REPLY_BYTES (16 * 1024)

typedef struct Source
{
	HBaseQuery query;
	Reader *reader;
	int prefix_length;
	const Row *row;
	Bytes suffix;
} Source;

struct Merge
{
	ReaderGroup group;
	Source *sources;
	int count;
	binaryheap *heap;
	Source *current; /* NULL before the first row */
	bool ended;
	bool gave_up;
};

Lane *
lane_create(KeyRanges ranges, int prefix_length)
{
	Lane *lane = palloc(sizeof(Lane));

	*lane = (Lane){ranges, prefix_length};
	return lane;
}

/* A lane for each first byte up to "last" that the normalized ranges have keys under. */
List *
lanes_by_first_byte(const KeyRanges *ranges, int last)
{
	List *lanes = NIL;

	for (int byte = 0; byte <= last; byte++)
	{
		Bytes prefix = bytes_padded(NO_BYTES, 1, (uint8) byte);
		KeyRanges under = key_ranges_within(
			ranges, (KeyRange){prefix, byte < last ? bytes_past_prefix(prefix) : NO_BYTES});

		if (under.count > 0)
			lanes = lappend(lanes, lane_create(under, prefix.len));
	}
	return lanes;
}

/* The heap puts the greatest first. */
static int
compare_sources(Datum a, Datum b, void *unused)
{
	const Source *left = (const Source *) DatumGetPointer(a);
	const Source *right = (const Source *) DatumGetPointer(b);

	return left->query.reversed ? bytes_compare(left->suffix, right->suffix)
								: bytes_compare(right->suffix, left->suffix);
}

/* Rows are spread over the lanes at random, so each needs its share and two deviations more. */
static int64
share_of_rows(int64 wanted, int lanes)
{
	double share = (double) wanted / lanes;

	return lanes == 1 ? wanted : Min(wanted, (int64) (share + 2 * sqrt(share)) + 2);
}

/* As reader_start, but it ends only with the current memory context. */
Merge *
merge_start(HBaseClient *client, const HBaseQuery *query, List *lanes, int max_requests,
			ReadCounts *counts)
{
	Merge *merge = palloc0(sizeof(Merge));
	int count = list_length(lanes);
	ListCell *lc;

	merge->group = (ReaderGroup){max_requests, Max(max_requests / Max(count, 1), 1)};
	merge->sources = palloc0(count * sizeof(Source));
	merge->heap = binaryheap_allocate(Max(count, 1), compare_sources, NULL);
	foreach(lc, lanes)
	{
		const Lane *lane = lfirst(lc);
		Source *source = &merge->sources[merge->count++];

		source->query = *query;
		source->query.in_order = query->in_order || count > 1;
		source->query.wanted_rows = share_of_rows(query->wanted_rows, count);
		source->query.only_region = lane->only_region;
		if (count > max_requests)
			source->query.reply_bytes =
				(int) Max((int64) REPLY_TARGET_BYTES * max_requests / count, MIN_REPLY_BYTES);
		source->prefix_length = lane->prefix_length;
		source->reader =
			reader_start_in_group(client, &source->query, &lane->ranges, &merge->group, counts);
	}
	return merge;
}

static bool
advance(Merge *merge, Source *source)
{
	source->row = reader_next(source->reader);
	if (source->row)
		source->suffix = bytes_slice(source->row->key, source->prefix_length, source->row->key.len);
	else if (reader_gave_up(source->reader))
		merge->gave_up = true;
	return source->row != NULL;
}

/* The next row, valid until the next call, or NULL. */
const Row *
merge_next(Merge *merge)
{
	if (merge->count == 1)
	{
		merge->current = merge->sources;
		return advance(merge, merge->current) ? merge->current->row : NULL;
	}
	if (merge->ended)
		return NULL;

	if (merge->current == NULL)
	{
		for (int i = 0; i < merge->count && !merge->gave_up; i++)
		{
			if (advance(merge, &merge->sources[i]))
				binaryheap_add(merge->heap, PointerGetDatum(&merge->sources[i]));
		}
	}
	else if (advance(merge, merge->current))
		binaryheap_replace_first(merge->heap, PointerGetDatum(merge->current));
	else
		binaryheap_remove_first(merge->heap);

	merge->ended = merge->gave_up || binaryheap_empty(merge->heap);
	if (merge->ended)
		return NULL;
	merge->current = (Source *) DatumGetPointer(binaryheap_first(merge->heap));
	return merge->current->row;
}

/* The last row's key, without its lane's prefix. */
Bytes
merge_suffix(const Merge *merge)
{
	return merge->current->suffix;
}

bool
merge_row_is_cut(const Merge *merge)
{
	return reader_row_is_cut(merge->current->reader);
}

/* Whether the rows ended early.  Those that came were all that there are up to the last. */
bool
merge_gave_up(const Merge *merge)
{
	return merge->gave_up;
}
