/*
 * page_order.h
 *		The order of a paging session, and the rows that come after one in it.
 */
#ifndef PHX_PAGE_ORDER_H
#define PHX_PAGE_ORDER_H

#include "catalog/pg_attribute.h"
#include "nodes/plannodes.h"

#include "src/catalog/remote_table.h"

/* An order is a list of these. */
typedef struct OrderItem
{
	Form_pg_attribute column; /* of the open relation */
	Oid collation;
	bool descending;
	bool nulls_first;
} OrderItem;

extern List *page_order_append(List *order, OrderItem item);
extern void page_order_require_key(const RemoteTable *table);
extern List *page_order_complete(List *order, Relation relation, RemoteTable *table,
								 const ForeignScan *scan);
extern int page_order_group_length(List *order, const RemoteTable *table, const ForeignScan *scan);
extern char *page_order_sql(List *order);
extern char *page_order_after_sql(List *order, List *last_row, int nshared);

#endif
