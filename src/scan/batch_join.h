/*
 * batch_join.h
 *		The batched key join: a hash join that asks HBase for just the keys in its hash table.
 */
#ifndef PHX_BATCH_JOIN_H
#define PHX_BATCH_JOIN_H

#include "nodes/extensible.h"

#define BATCH_JOIN_NAME "Batched Key Join"

/*
 * Its plans are the outer one, and a foreign scan with batch clauses.  Its custom_scan_tlist has
 * the columns of both, in that order, and its qual applies to the joined rows.
 */

/* The lists in custom_exprs. */
enum
{
	JOIN_OUTER_KEYS,
	JOIN_INNER_KEYS,
	JOIN_QUALS, /* what makes two rows match, the equality of their keys included */
};

/* The items of custom_private. */
enum
{
	JOIN_NUMBERS, /* the JoinType, the most rows in the first batch and in any, and whether keys
					 narrow the scan */
	JOIN_OUTER_HASHES,
	JOIN_INNER_HASHES,
	JOIN_COLLATIONS,
};

/* Each batch may have this many times the rows of the one before. */
#define BATCH_GROWTH 4

extern const CustomScanMethods batch_join_methods;

extern Size batch_join_memory(void);

#endif
