/*
 * repair.h
 *		Making the entries of a co-located index agree with their rows.
 */
#ifndef PHX_REPAIR_H
#define PHX_REPAIR_H

#include "src/hbase/row_batch.h"
#include "src/upkeep/stamped.h"

/* An index, and the way to it. */
typedef struct IndexSite
{
	HBaseClient *client;
	int max_requests;
	const IndexSet *set;
	const ColocatedIndex *index;
} IndexSite;

/* An entry that may disagree with its row. */
typedef struct Suspect
{
	Bytes row_key;
	Bytes entry_key; /* empty for one that is missing */
	int64 time;
} Suspect;

typedef void (*SuspectVisitor)(List *suspects, RowBatch rows, void *argument);

extern Suspect *make_suspect(Bytes row_key, Bytes entry_key, int64 time);
extern HBaseQuery *site_row_query(const IndexSite *site);
extern HBaseQuery *site_entry_query(const IndexSite *site);
extern void site_visit_suspects(const IndexSite *site, List *suspects, SuspectVisitor visit,
								void *argument);
extern void site_write(const IndexSite *site, List *mutations);
extern int repair_marks(const IndexSite *site, List *suspects);
extern void repair_entries(const IndexSite *site, List *suspects);

#endif
