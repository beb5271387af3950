/*
 * table_index.h
 *		The Phoenix indexes through which a table can be read.
 */
#ifndef PHX_TABLE_INDEX_H
#define PHX_TABLE_INDEX_H

#include "nodes/bitmapset.h"

#include "src/catalog/entry.h"
#include "src/encode/row_decoder.h"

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
} TableIndex;

extern List *table_indexes_load(Catalog *catalog, const char *tenant_id, const Layout *table,
								Witness *witness);
extern const LayoutColumn *index_copy_of(const TableIndex *index, const LayoutColumn *column);
extern bool index_covers(const TableIndex *index, List *fields);
extern bool index_has_all_rows(const TableIndex *index, const Bitmapset *not_null,
							   bool cells_may_expire);

#endif
