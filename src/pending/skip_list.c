/*
 * skip_list.c
 *		Versions of rows in memory, in order.  Adding one does not disturb a reader.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "src/pending/skip_list.h"

#define MAX_PIECE_BYTES (256 * 1024)

static Size
node_size(int height)
{
	return offsetof(SkipNode, next) + height * sizeof(SkipNode *);
}

/* In a memory context of its own, under the current one. */
SkipList *
skip_list_create(void)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw rows", ALLOCSET_DEFAULT_SIZES);
	SkipList *list = MemoryContextAllocZero(context, sizeof(SkipList));

	list->context = context;
	list->head = MemoryContextAllocZero(context, node_size(SKIP_LIST_HEIGHT));
	for (int level = 0; level < SKIP_LIST_HEIGHT; level++)
		list->last[level] = list->head;
	return list;
}

static void *
allocate(SkipList *list, Size size)
{
	size = MAXALIGN(size);
	if (size > list->free_bytes)
	{
		Size piece = size + Min(list->bytes, MAX_PIECE_BYTES);

		list->free_space = MemoryContextAlloc(list->context, piece);
		list->free_bytes = piece;
		list->bytes += (int64) piece;
	}
	list->free_bytes -= size;
	list->free_space += size;
	return list->free_space - size;
}

/* Sets "before" to the last node at each level whose key is less. */
static void
find_place(const SkipList *list, Bytes key, SkipNode **before)
{
	SkipNode *node = list->head;

	if (list->length == 0 || bytes_compare(list->last[0]->version.key, key) < 0)
	{
		memcpy(before, list->last, sizeof(list->last));
		return;
	}
	for (int level = SKIP_LIST_HEIGHT - 1; level >= 0; level--)
	{
		while (node->next[level] && bytes_compare(node->next[level]->version.key, key) < 0)
			node = node->next[level];
		before[level] = node;
	}
}

/* Copies a version that is newer than any of its key. */
void
skip_list_add(SkipList *list, const Version *version)
{
	uint32 coin_flips = murmurhash32((uint32) list->length) | 1U << (2 * SKIP_LIST_HEIGHT - 1);
	int height = 1 + pg_rightmost_one_pos32(coin_flips) / 2;
	SkipNode *node = allocate(list, node_size(height) + version->key.len + version->content.len);
	uint8 *space = (uint8 *) node + node_size(height);
	SkipNode *before[SKIP_LIST_HEIGHT];

	node->version = *version;
	node->version.key.data = memcpy(space, version->key.data, version->key.len);
	node->version.content.data =
		memcpy(space + version->key.len, version->content.data, version->content.len);

	find_place(list, version->key, before);
	for (int level = 0; level < height; level++)
	{
		node->next[level] = before[level]->next[level];
		before[level]->next[level] = node;
		if (node->next[level] == NULL)
			list->last[level] = node;
	}
	list->length++;
}

/* The first node whose key is not before "from", or NULL. */
const SkipNode *
skip_list_seek(const SkipList *list, Bytes from)
{
	SkipNode *before[SKIP_LIST_HEIGHT];

	find_place(list, from, before);
	return before[0]->next[0];
}
