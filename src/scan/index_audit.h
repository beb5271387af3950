/*
 * index_audit.h
 *		Comparing a global Phoenix index with its table.
 */
#ifndef PHX_INDEX_AUDIT_H
#define PHX_INDEX_AUDIT_H

#include "src/catalog/remote_table.h"
#include "src/catalog/table_index.h"
#include "src/upkeep/sweep.h"

extern IndexAudit index_audit(const RemoteTable *table, const TableIndex *index,
							  bool distrust_stale);

#endif
