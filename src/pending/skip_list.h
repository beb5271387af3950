/*
 * skip_list.h
 *		Versions of rows in memory, in order.
 */
#ifndef PHX_SKIP_LIST_H
#define PHX_SKIP_LIST_H

#include "src/pending/run.h"

#define SKIP_LIST_HEIGHT 12

typedef struct SkipNode
{
	Version version;
	struct SkipNode *next[FLEXIBLE_ARRAY_MEMBER];
} SkipNode;

typedef struct SkipList
{
	MemoryContext context;
	SkipNode *head;
	SkipNode *last[SKIP_LIST_HEIGHT]; /* at each level, since keys often come in order */
	int64 length;
	int64 bytes;

	/* Nodes are cut from large pieces, since palloc would round each up to a power of two. */
	char *free_space;
	Size free_bytes;
} SkipList;

extern SkipList *skip_list_create(void);
extern void skip_list_add(SkipList *list, const Version *version);
extern const SkipNode *skip_list_seek(const SkipList *list, Bytes from);

#endif
