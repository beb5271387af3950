/*
 * entry.h
 *		The entries of a co-located index; see docs/formats.md.
 */
#ifndef PHX_COLOCATED_ENTRY_H
#define PHX_COLOCATED_ENTRY_H

#include "src/hbase/mutation.h"
#include "src/index/colocated.h"

/* Both are empty for a row that has none. */
typedef struct IndexEntry
{
	Bytes key;
	Bytes value; /* once it is committed */
} IndexEntry;

/* A row has no cells if it does not exist. */
extern IndexEntry colocated_entry(const ColocatedIndex *index, const Row *row);
extern void colocated_require_entry(const ColocatedIndex *index, const Row *row);
extern IndexEntry colocated_entry_if_any(const ColocatedIndex *index, const Row *row);

/* For a row of HBase that was read among the index's entries. */
extern const Cell *colocated_cell(const ColocatedIndex *index, const Row *entry);
extern bool colocated_is_committed(const Cell *cell);
extern Bytes colocated_suffix(const ColocatedIndex *index, Bytes entry_key);
extern Bytes colocated_row_key(const ColocatedIndex *index, Bytes suffix);
extern Row colocated_as_row(const ColocatedIndex *index, Bytes suffix, const Cell *cell);

extern Mutation *colocated_settle(const ColocatedIndex *index, Bytes entry_key, IndexEntry own,
								  int64 time);
extern Mutation *colocated_mark(const Mutation *settlement);

#endif
