/*
 * table_index.h
 *		The indexes through which a table can be read.
 */
#ifndef PHX_TABLE_INDEX_H
#define PHX_TABLE_INDEX_H

#include "nodes/bitmapset.h"

#include "src/catalog/entry.h"
#include "src/encode/row_decoder.h"
#include "src/index/colocated.h"

typedef struct TableIndex
{
	char *name;
	Layout *layout;	   /* its columns name their sources in the table's */
	bool may_be_stale; /* no entry can be trusted without its row */

	/*
	 * Once a row is deleted and written again in another family, Phoenix gives it a local entry
	 * with the deleted value, where it should have NULL.
	 */
	bool may_miss_nulls;

	/* A local index's keys begin with their region's start and the id, which its layout omits. */
	bool is_local;
	Bytes id;

	/* NULL for Phoenix's.  Its layout may have a source that is none of the table's columns. */
	const ColocatedIndex *colocated;
	List *fields; /* the table's, with the conversions that suit its key */
} TableIndex;

/* The fields to compare with the keys of the index, which may be NULL for the table's own. */
static inline List *
index_fields(const TableIndex *index, List *table_fields)
{
	return index && index->colocated ? index->fields : table_fields;
}

extern List *table_indexes_load(Catalog *catalog, const char *tenant_id, const Layout *table,
								Witness *witness);
extern List *colocated_indexes_bind(const IndexSet *set, const Layout *table, List *fields);
extern const LayoutColumn *index_copy_of(const TableIndex *index, const LayoutColumn *column);
extern bool index_covers(const TableIndex *index, List *fields);
extern bool index_has_all_rows(const TableIndex *index, const Bitmapset *not_null,
							   bool cells_may_expire);

#endif
