/*
 * query.h
 *		What to read from each row of an HBase table.
 */
#ifndef PHX_QUERY_H
#define PHX_QUERY_H

#include "nodes/pg_list.h"

#include "src/base/key_range.h"
#include "src/base/row.h"

typedef struct QueryFamily
{
	Bytes name;
	bool whole;		  /* every cell, whatever "qualifiers" holds */
	List *qualifiers; /* of Bytes * */
	List *prefixes;	  /* of more qualifiers; only keep_every_row leaves out the family's others */
} QueryFamily;

typedef struct QueryAttribute
{
	const char *name;
	Bytes value;
} QueryAttribute;

/* A test of each row by its newest cells, which needs none but HBase's own filters. */
typedef struct CellTest
{
	List *children;
	bool any_child; /* else all must pass */

	/* With no children: the cell's value lies in one of these ranges. */
	Bytes family;
	Bytes qualifier;
	KeyRanges values;
	bool passes_missing;
	const char *usual_form; /* a regular expression, or NULL; a value that fails it passes */
} CellTest;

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
	bool in_any_family; /* and so does a cell in a family that is not listed */

	bool without_values;
	Bytes unwanted_families; /* the prefix of those to leave out, or empty */

	/* Which of the families' cells to send. */
	KeyRanges qualifiers; /* normalized; all if there are none */
	int64 start_time;	  /* in milliseconds, inclusive */
	int64 stop_time;	  /* exclusive; 0 means no end */
	int max_versions;	  /* 0 for the newest alone */

	/* A wide row is not put together, but comes as several, each with the next of its cells. */
	bool in_pieces;
	bool pieces_adjoin; /* no other row comes between them */

	const CellTest *cell_test; /* of cells that the query selects, or NULL */
	List *filters; /* of QueryAttribute *, each a class and its serialized form; all must pass */
	const char *key_pattern; /* a regular expression over the bytes of row keys, or NULL */
	bool filter_seeks;		 /* one of them does, so none for ranges may stand beside it */

	/*
	 * If not 0, a coprocessor answers each region's scan with at most this many rows of its own,
	 * which are not in key order.  If it stops when it has that many, the greatest of their keys
	 * is the last that it read.
	 */
	int max_summaries;
	bool stops_when_full;

	bool in_order; /* else regions may overtake each other */
	bool reversed;
	int64 wanted_rows; /* how many will probably be taken; 0 if that is not known */
	bool reads_all;	   /* all are sure to be */
	int reply_bytes;   /* 0 for the usual size */

	/* Reasons for the rows to end early, with no error. */
	Bytes only_region; /* the keys have moved out of the region of this name */
	int patience_ms;   /* a reply fails, or takes longer than this */
	bool may_throw;	   /* a server keeps answering with an exception that we do not know */

	/*
	 * When a flush takes away the deleted cells that a scan is passing over, HBase before 2.5.12
	 * and 2.6.3 goes straight on to the next row of that family.  It sends that part early, or
	 * skips it if the filters had rejected the row before.  Phoenix's flushes keep deleted cells.
	 */
	bool fears_flushes;

	bool scans_only; /* a Get would ignore the attributes, or be too slow or too large */
	bool cache_blocks;
} HBaseQuery;

extern QueryFamily *query_add_family(HBaseQuery *query, Bytes name);
extern void query_add_cell(HBaseQuery *query, Bytes family, Bytes qualifier);
extern void query_add_prefix(HBaseQuery *query, Bytes family, Bytes prefix);
extern List *query_scanned_families(const HBaseQuery *query);
extern bool query_reads_whole(const HBaseQuery *query, const QueryFamily *family);
extern bool query_skips_about(const HBaseQuery *query, const KeyRanges *ranges);
extern bool query_suits_gets(const HBaseQuery *query);
extern bool query_may_split_rows(const HBaseQuery *query);
extern bool query_doubts_last_row(const HBaseQuery *query, const Row *row);
extern void query_read_families_whole(HBaseQuery *query);
extern void query_read_only_named(HBaseQuery *query, bool whole_families_stay);
extern void query_limit_qualifiers(HBaseQuery *query, KeyRange range);
extern void query_read_raw(HBaseQuery *query);
extern QueryAttribute *make_attribute(const char *name, Bytes value);
extern void query_add_attribute(HBaseQuery *query, const char *name, Bytes value);

#endif
