/*
 * remote_table.h
 *		A foreign table together with the remote table behind it, as one role sees them.
 */
#ifndef PHX_REMOTE_TABLE_H
#define PHX_REMOTE_TABLE_H

#include "nodes/bitmapset.h"
#include "utils/relcache.h"

#include "src/catalog/dialect.h"
#include "src/catalog/index_upkeep.h"
#include "src/connection/connection.h"

typedef enum BlockCaching
{
	CACHE_IF_NARROWED,
	CACHE_ALWAYS,
	CACHE_NEVER,
} BlockCaching;

/* Whether the servers honour ON DUPLICATE KEY IGNORE on a table, and say so. */
typedef enum IgnoreSupport
{
	IGNORE_UNTRIED,
	IGNORE_WORKS,
	IGNORE_FAILS,
} IgnoreSupport;

/* What the table's descriptor in HBase says.  Nothing is set if the master will not tell. */
typedef struct TableTraits
{
	bool has_no_ttl;
	bool lacks_coprocessors;
	List *families; /* of Bytes */
	TimestampTz seen_at;
} TableTraits;

typedef struct RemoteTable
{
	Oid relid;
	char *name;
	Connection *connection;
	Layout *layout;

	/* One Field for each attribute; NULL where it is dropped or fits no remote column. */
	List *fields;
	List *plain_columns;	   /* of a plain table, likewise the LayoutColumns */
	uint64 layout_edition;	   /* likewise, as StoredDefinition has it */
	const IndexSet *colocated; /* or NULL */
	Bitmapset *ready;		   /* the attributes that have been checked for use */

	/* Which rows of the HBase table belong to this table. */
	RowFilter *view_filter; /* or NULL */
	Bytes tenant;			/* the first key part, in ascending form; or empty */

	IndexUpkeep *upkeep; /* NULL until the first write */
	IgnoreSupport ignore_support;

	/* These are found when first needed. */
	List *indexes; /* of TableIndex */
	Witness *index_witness;
	struct TableStatistics *statistics;
	TableTraits traits;

	int max_requests;
	BlockCaching block_caching;

	/* For the cache. */
	MemoryContext context;
	uint64 connection_serial;
	List *witnesses;
	int pins;
	List *ancestors; /* the foreign tables whose options lead to its group */

	/* The other members of its group need have no foreign tables, so it makes stand-ins. */
	List *stand_ins;
	struct RemoteTable *owner; /* if it is one */
} RemoteTable;

extern void remote_table_cache_init(void);
extern RemoteTable *remote_table_get(Oid relid, Oid role);
extern void remote_table_forget_all(void);
extern void remote_table_hold(RemoteTable *table);
extern RemoteTable *remote_table_of_member(RemoteTable *table, int member_id);
extern RemoteTable *remote_table_refresh(RemoteTable *table);
extern RemoteTable *remote_table_refresh_with_indexes(RemoteTable *table);
extern RemoteTable *remote_table_refresh_for_plan(RemoteTable *table);
extern List *remote_table_indexes(RemoteTable *table);
extern RemoteTable *remote_table_require(RemoteTable *table, List *attributes);

/* plain_binding.c */
extern void plain_table_bind(RemoteTable *table, Relation relation);

/* binding.c */
extern void table_bind(RemoteTable *table);
extern List *stored_attributes(TupleDesc descriptor);
extern const LayoutColumn *table_column_of_attribute(const RemoteTable *table,
													 Form_pg_attribute attribute, bool *ambiguous);
extern void table_bind_attribute(RemoteTable *table, AttrNumber attribute);

#endif
