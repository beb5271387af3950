/*
 * page_store.h
 *		Paging sessions, and the table that keeps them.
 */
#ifndef PHX_PAGE_STORE_H
#define PHX_PAGE_STORE_H

#include "access/htup.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"
#include "utils/uuid.h"

typedef struct PageSession
{
	Oid relid;
	char *columns;	  /* the table's, as they were at the start */
	char *filter;	  /* SQL */
	char *order;	  /* SQL, of an order that takes in the whole key */
	bool follows_key; /* the first page needed no sort of all rows */
	int group_length; /* if it sorted groups: how many items of the order they share */
	List *settings;	  /* those that can change the filter's meaning */

	List *last_row; /* a text or NULL for each item of the order; NIL before the first page */
	bool has_ended;

	HeapTuple stored;
} PageSession;

extern Relation page_store_open(Oid function);
extern pg_uuid_t *page_store_add(Relation store, const PageSession *session);
extern PageSession *page_store_lock(Relation store, const pg_uuid_t *id);
extern void page_store_advance(Relation store, const PageSession *session);
extern void page_store_remove(Relation store, const PageSession *session);
extern void page_store_purge(Relation store);

#endif
