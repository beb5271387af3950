/*
 * index_upkeep.h
 *		What a write must send to keep a table's indexes right.
 */
#ifndef PHX_INDEX_UPKEEP_H
#define PHX_INDEX_UPKEEP_H

#include "src/catalog/entry.h"
#include "src/encode/layout.h"
#include "src/index/colocated.h"

/* An indexed column whose NULL would make an index row that Phoenix cannot read. */
typedef struct NullBan
{
	char *family_name;
	char *column_name;
	char *index_name;
} NullBan;

typedef struct IndexUpkeep
{
	List *attributes;  /* of QueryAttribute *, for every mutation; NIL if there is no index */
	List *index_names; /* of those that are maintained */
	List *null_bans;
	Cell marker;	 /* what its owner expects of every row that is written; no family if nothing */
	List *witnesses; /* who will tell when any of this changes */

	/* For a plain table. */
	const IndexSet *colocated; /* NULL unless it has a live index, or is the root of a group */
	uint64 layout_edition;
} IndexUpkeep;

extern IndexUpkeep *index_upkeep_load(Catalog *catalog, const char *tenant_id,
									  const Layout *layout);

#endif
