/*
 * colocated.h
 *		An index whose entries lie in the regions of their rows.
 */
#ifndef PHX_COLOCATED_H
#define PHX_COLOCATED_H

#include "src/base/key_range.h"
#include "src/base/ordered_names.h"
#include "src/encode/conversion.h"
#include "src/encode/layout.h"

#define INDEX_FAMILY HIDDEN_FAMILY_PREFIX "i"

#define MAX_ANCHORS 1024
#define MAX_ANCHOR_BYTES 1024

/* Entries are removed only this long after their index was withdrawn. */
#define READER_LEASE_MS 1000

typedef enum IndexState
{
	INDEX_BUILDING, /* writers keep it, and readers do not use it */
	INDEX_ACTIVE,
	INDEX_DROPPED, /* its entries are yet to be removed */
} IndexState;

typedef struct ColocatedIndex
{
	char *name;
	uint32 id; /* never used again */
	IndexState state;
	List *columns; /* of OrderedName */
	List *anchors; /* of Bytes, ascending from the empty one */

	/* The table as far as the index knows it: the key, and the indexed and included columns. */
	const struct TableDefinition *definition;
	const Layout *table;

	/* colocated_prepare derives the rest. */
	Layout *layout;		  /* of an entry's key after its prefix */
	List *prefixes;		  /* of Bytes, one for each anchor */
	Bytes qualifier;	  /* of its entries' cells */
	List *copied;		  /* the LayoutColumns whose cells an entry holds, in HBase's order */
	Conversion **readers; /* by key part, for those that are recoded */
	Conversion **writers;
} ColocatedIndex;

/* What is stored for a table that has had an index. */
typedef struct IndexSet
{
	List *indexes; /* while one is realigned, two have its name */
	uint32 last_id;
	bool has_endpoint;		 /* the regions can change a row and its entries at once */
	List *expiring_families; /* of Bytes: those whose TTL ends a row; NIL if rows do not expire */
} IndexSet;

extern void colocated_prepare(ColocatedIndex *index);
extern bool colocated_keeps_as_text(const LayoutColumn *column);
extern List *anchors_at(List *starts);
extern Bytes colocated_prefix(const ColocatedIndex *index, Bytes key);
extern KeyRanges colocated_all_entries(const ColocatedIndex *index);

/* The set may be NULL. */
extern List *index_set_live(const IndexSet *set);
extern ColocatedIndex *index_set_find(const IndexSet *set, uint32 id);
extern bool index_set_expires(const IndexSet *set, Bytes family);

#endif
