/*
 * maintainer.h
 *		The attributes by which a mutation asks Phoenix's server to maintain indexes.
 */
#ifndef PHX_MAINTAINER_H
#define PHX_MAINTAINER_H

#include "nodes/pg_list.h"

#include "src/encode/layout.h"

/* The most key columns and expressions, together, that we can describe. */
#define MAX_MAINTAINED_PARTS 64

/* How a table or an index names and packs its cells, by the catalog's numbers. */
typedef struct CellFormat
{
	int encoding_scheme;
	int storage_scheme;
} CellFormat;

typedef struct CellName
{
	Bytes family;
	Bytes qualifier;
} CellName;

/* A part of an index's key, after the salt, the index's id and the tenant. */
typedef struct IndexPart
{
	int key_position; /* in the table's key, or NOT_IN_KEY for an expression */
	const Bytes *expression;
	bool descending;
} IndexPart;

typedef struct Maintainer
{
	Bytes name;
	const char *hbase_table;
	Bytes id; /* empty if the index has an HBase table to itself */
	bool is_local;
	bool is_uncovered;
	bool has_new_keys;
	bool skips_wal;
	int salt_buckets;
	CellFormat format;
	Bytes empty_family;

	/* The table or view that it was created on.  Key columns that no part holds are constants. */
	bool parent_is_view;
	int parent_key_length;
	List *parts;	  /* of IndexPart */
	List *never_null; /* of LayoutColumn: those whose NULL the server would garble in the key */

	/* Of CellName, in step. */
	List *covered_in_table;
	List *covered_in_index;

	const Bytes *condition; /* of a partial index, or NULL */
	List *condition_cells;	/* of CellName */
} Maintainer;

extern CellName *cell_name_create(Bytes family, Bytes qualifier);
extern Bytes maintainers_pack(const Layout *layout, CellFormat format, List *maintainers);
extern List *maintainers_attributes(Bytes packed);

#endif
