/*
 * page_syntax.h
 *		Reading the filter and the order of a paging session.
 */
#ifndef PHX_PAGE_SYNTAX_H
#define PHX_PAGE_SYNTAX_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* What a stored filter calls its table, which may be renamed. */
#define PAGED_TABLE_ALIAS "paged"

extern void page_point_into_text(void *text);
extern char *page_read_filter(Relation relation, const char *text);
extern List *page_read_order(Relation relation, const char *text);

#endif
