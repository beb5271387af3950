/*
 * phoenix_table.h
 *		From Phoenix's catalog to the layout of a table or view.
 */
#ifndef PHX_PHOENIX_TABLE_H
#define PHX_PHOENIX_TABLE_H

#include "src/catalog/entry.h"
#include "src/encode/layout.h"

extern Layout *phoenix_table_load(Catalog *catalog, const char *tenant_id, const char *schema_name,
								  List *table_names, List **witnesses);
extern List *default_spellings(const char *local_name);
extern Layout *lineage_layout(List *lineage);
extern Layout *index_entry_layout(CatalogEntry *index);
extern char *view_index_table(const char *hbase_table);
extern char *entry_hbase_table(const CatalogEntry *base);

/* lineage.c */
extern List *lineage_read(Catalog *catalog, CatalogEntry *entry, Witness *witness);
extern List *lineage_of_layout(Catalog *catalog, Bytes tenant, const Layout *layout,
							   Witness *witness);
extern List *lineage_columns(List *lineage);
extern bool views_may_extend_key(Catalog *catalog, const CatalogEntry *table, List **witnesses);

#endif
