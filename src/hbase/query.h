/*
 * query.h
 *		What to read from each row of an HBase table.
 */
#ifndef PHX_QUERY_H
#define PHX_QUERY_H

#include "nodes/pg_list.h"

#include "src/base/bytes.h"

typedef struct QueryFamily
{
	Bytes name;
	bool whole;		  /* every cell, whatever "qualifiers" holds */
	List *qualifiers; /* of Bytes * */
} QueryFamily;

typedef struct QueryAttribute
{
	const char *name;
	Bytes value;
} QueryAttribute;

typedef struct HBaseQuery
{
	const char *table; /* "name" or "namespace:name" */
	List *families;	   /* of QueryFamily * */
	List *attributes;  /* of QueryAttribute *, for coprocessors */

	/*
	 * HBase leaves out a row that has none of the requested cells.  With this set, any cell in
	 * the families keeps the row.  The server then reads them whole, but sends only each row's
	 * first cell besides those requested.
	 */
	bool keep_every_row;

	bool scans_only; /* the attributes matter, and a Get would ignore them */
	bool cache_blocks;
} HBaseQuery;

extern QueryFamily *query_add_family(HBaseQuery *query, Bytes name);
extern void query_add_cell(HBaseQuery *query, Bytes family, Bytes qualifier);
extern QueryAttribute *make_attribute(const char *name, Bytes value);
extern void query_add_attribute(HBaseQuery *query, const char *name, Bytes value);

#endif
