/*
 * index_audit.h
 *		Comparing a global Phoenix index with its table.
 */
#ifndef PHX_INDEX_AUDIT_H
#define PHX_INDEX_AUDIT_H

#include "src/catalog/remote_table.h"
#include "src/catalog/table_index.h"

typedef struct IndexAudit
{
	int64 entries;
	int64 missing;	 /* rows that have no entry */
	int64 stale;	 /* entries that readers trust, and that disagree with their rows */
	int64 uncertain; /* entries that readers check against their rows */
} IndexAudit;

extern IndexAudit index_audit(const RemoteTable *table, const TableIndex *index,
							  bool distrust_stale);

#endif
