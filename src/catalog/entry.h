/*
 * entry.h
 *		The rows that Phoenix's catalog has for a table or a view.
 *
 * Names here are the catalog's own bytes, which are UTF-8.
 */
#ifndef PHX_ENTRY_H
#define PHX_ENTRY_H

#include "src/catalog/witness.h"

#define CATALOG_TABLE "SYSTEM.CATALOG"
#define CATALOG_TABLE_IN_NAMESPACE "SYSTEM:CATALOG"
#define CATALOG_FAMILY "0"

/* Values of the catalog's columns. */
#define SORT_ORDER_DESC 1
#define SORT_ORDER_ASC 2
#define LINK_INDEX 1
#define STORAGE_ONE_CELL_PER_COLUMN 1
#define STORAGE_PACKED 2
#define INDEX_TYPE_GLOBAL 1
#define INDEX_TYPE_LOCAL 2
#define INDEX_TYPE_UNCOVERED 3
#define INDEX_STATE_ACTIVE 'a'
#define INDEX_STATE_BUILDING 'b'

#define DEFAULT_PHOENIX_FAMILY "0"

/* The number of the column before the first, and so of a packed cell's slot 0. */
#define LAST_RESERVED_NUMBER 10

typedef struct Catalog
{
	HBaseClient *client;
	const char *entries_table; /* SYSTEM.CATALOG, by its name in HBase */
	const char *children_table;
	const char *statistics_table;
	const char *mutex_table;
	MemoryContext context; /* holds all that is read */
} Catalog;

typedef struct CatalogName
{
	Bytes tenant; /* empty for an object that all can see */
	Bytes schema;
	Bytes table;
} CatalogName;

typedef struct CatalogColumn
{
	Bytes name;
	Bytes family; /* empty for a key column */
	const Row *row;
	int64 written_at;
} CatalogColumn;

typedef struct CatalogEntry
{
	CatalogName name;
	const Row *header;
	List *columns;			/* of CatalogColumn, in order; a view has only those that it adds */
	List *excluded;			/* of CatalogColumn: the inherited ones that a view has dropped */
	List *counters;			/* likewise, of the rows that have a family's next column number */
	List *indexes;			/* of Bytes: bare names, in the same schema and tenant */
	Bytes transformed_into; /* the full name of its copy in another storage format */

	/* Full names, for a view. */
	Bytes base_table;
	Bytes parent_view;
	Bytes parent_tenant;
} CatalogEntry;

extern Catalog *catalog_open(HBaseClient *client);
extern Catalog *catalog_try_open(HBaseClient *client);
extern void catalog_close(Catalog *catalog);

extern Witness *catalog_entry_witness(const Catalog *catalog);
extern Witness *catalog_links_witness(const Catalog *catalog);
extern Witness *catalog_children_witness(const Catalog *catalog);
extern CatalogEntry *catalog_read_entry(Catalog *catalog, CatalogName name, Witness *witness);
extern CatalogEntry *catalog_read_full_name(Catalog *catalog, Bytes tenant, Bytes full_name,
											Witness *witness);
extern List *catalog_list_children(Catalog *catalog, CatalogName parent, int limit,
								   Witness *witness);
extern List *catalog_read_children(Catalog *catalog, List *parents, Bytes tenant, Witness *entries,
								   Witness *children);
extern List *catalog_list_tables(Catalog *catalog, Bytes tenant, Bytes schema);
extern List *catalog_list_schemas(Catalog *catalog);
extern bool catalog_declares_schema(Catalog *catalog, Bytes schema);
extern Bytes catalog_header_key(CatalogName name);
extern Bytes catalog_full_name(CatalogName name);
extern bool entry_is_being_transformed(const CatalogEntry *entry);

/* A missing cell reads as empty, or as zero. */
extern Bytes catalog_bytes(const Row *row, const char *qualifier);
extern int64 catalog_integer(const Row *row, const char *qualifier);
extern int catalog_byte(const Row *row, const char *qualifier);
extern int64 catalog_written_at(const Row *row);

extern Bytes catalog_column_qualifier(const CatalogColumn *column);
extern bool catalog_column_descends(const CatalogColumn *column);

#endif
