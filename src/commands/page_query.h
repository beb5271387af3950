/*
 * page_query.h
 *		The SELECT behind a page.
 */
#ifndef PHX_PAGE_QUERY_H
#define PHX_PAGE_QUERY_H

#include "nodes/execnodes.h"

#include "src/commands/page_store.h"

extern void page_query_prepare(PageSession *session, Relation relation, List *order);
extern void page_query_run(PageSession *session, Relation relation, int size,
						   ReturnSetInfo *result);

#endif
