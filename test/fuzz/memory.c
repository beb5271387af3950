/*
 * memory.c
 *		Letting ASan see the bounds of what we palloc.
 *
 * A context gives a block of its own to each chunk that is large beside its blocks.  With tiny
 * blocks that is nearly every chunk.  A server that was built with assertions refuses them.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "test/fuzz/fuzz.h"

/* The least that leaves room for chunks of the smallest size. */
#define TINY_BLOCK_BYTES 144

WRAP(AllocSetContextCreateInternal);

MemoryContext
wrap_AllocSetContextCreateInternal(MemoryContext parent, const char *name, Size least, Size first,
								   Size most)
{
	return real_AllocSetContextCreateInternal(parent, name, 0, TINY_BLOCK_BYTES, TINY_BLOCK_BYTES);
}
