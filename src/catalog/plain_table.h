/*
 * plain_table.h
 *		Tables whose layout comes from options, and not from Phoenix's catalog.
 */
#ifndef PHX_PLAIN_TABLE_H
#define PHX_PLAIN_TABLE_H

#include "utils/relcache.h"

#include "src/catalog/index_upkeep.h"

/* Each namespace may have this table, with a row for each of its tables that we created. */
#define LAYOUTS_TABLE "_phx_fdw_layouts"

#define LAYOUT_QUALIFIER "layout"
#define INDEXES_QUALIFIER "indexes"

#define DEFAULT_PLAIN_FAMILY "0"

typedef struct ColumnDefinition
{
	char *name;
	Oid type;
	int32 typmod;
	bool not_null;
	List *options;
} ColumnDefinition;

/* All that a layout follows from.  Options name columns as they are named here. */
typedef struct TableDefinition
{
	char *name; /* for messages */
	char *hbase_table;
	List *options;
	List *columns;
	char *marker_family; /* NULL unless we created the table, and with rows */

	/* For the root of a group, as stored.  Each child, at any depth, comes after its parent. */
	List *members;
	int last_member_id;

	/* For a child.  Its family tells it from the others. */
	const struct TableDefinition *parent;
	bool cascades;
	int member_id; /* these three are set only as it is stored */
	int last_column_number;
	bool is_unfinished;

	Oid relid; /* of the foreign table, if this is its own */
} TableDefinition;

#define MAX_GROUP_MEMBERS 64
#define MAX_GROUP_DEPTH 8

/* plain_definition.c */
extern TableDefinition *definition_of_relation(Relation relation, int depth);
extern bool definition_is_by_cell(const TableDefinition *definition);
extern ColumnDefinition *definition_find_column(const TableDefinition *definition,
												const char *name);
extern ColumnDefinition *definition_match_column(const TableDefinition *stored,
												 const TableDefinition *local,
												 const ColumnDefinition *column);
extern const char *definition_family(const TableDefinition *definition,
									 const ColumnDefinition *column);
extern TableDefinition *definition_in_force(const TableDefinition *stored,
											const TableDefinition *local);
extern List *options_with(List *options, const char *name, const char *value);

/* member_definition.c */
extern TableDefinition *definition_of_parent(Relation relation, int depth);
extern TableDefinition *definition_find_member(const TableDefinition *root,
											   const TableDefinition *local);
extern TableDefinition *definition_require_member(const TableDefinition *root,
												  const TableDefinition *local);
extern void member_layout_finish(Layout *layout, const TableDefinition *definition);

/* plain_layout.c */
extern Layout *definition_layout(const TableDefinition *definition);
extern void family_name_check(Bytes name);

/* stored_definition.c */
typedef struct StoredDefinition
{
	TableDefinition *definition; /* NULL if there is none */
	TableDefinition *ruling; /* the same, unless it is by cell: that one only serves an import */
	Bytes text;
	uint64 edition;	   /* changes with the text, and when the table is made anew */
	IndexSet *indexes; /* NULL if it never had any */
	Bytes indexes_text;
	Witness *witness;
} StoredDefinition;

extern StoredDefinition definition_read(HBaseClient *client, const char *hbase_table);
extern StoredDefinition definition_read_text(HBaseClient *client, const char *hbase_table);
extern void definition_replace(HBaseClient *client, const char *hbase_table, const char *qualifier,
							   Bytes old, Bytes new);

/* stored_json.c */
extern Bytes definition_to_text(const TableDefinition *definition);

/* stored_indexes.c */
#define MAX_COLOCATED_INDEXES 32
#define MAX_INDEXED_COLUMNS 32

extern const char *const index_state_names[];

extern char *ordered_names_text(List *names);
extern Bytes index_set_to_text(const IndexSet *set, const char *table_name);
extern IndexSet *index_set_of_text(Bytes text, const char *hbase_table);

/* phoenix_claim.c */
extern IndexUpkeep *plain_upkeep_load(HBaseClient *client, const Layout *layout);
extern void refuse_if_phoenix_has(HBaseClient *client, const char *hbase_table, const char *action);

#endif
