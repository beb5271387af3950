/*
 * index_definition.h
 *		From an index's rows in Phoenix's catalog to what the server needs to maintain it.
 */
#ifndef PHX_INDEX_DEFINITION_H
#define PHX_INDEX_DEFINITION_H

#include "src/catalog/entry.h"
#include "src/phoenix/maintainer.h"

extern const char *index_oddity(const CatalogEntry *index);
extern Bytes index_shared_table_id(const CatalogEntry *index);
extern CatalogEntry *index_read_live(Catalog *catalog, const CatalogEntry *parent, Bytes name,
									 Witness *witness);
extern CellFormat cell_format_of(const CatalogEntry *entry);
extern Maintainer *index_maintainer(const Layout *written, List *lineage,
									const CatalogEntry *index);
extern void index_refuse(const Layout *written, const CatalogEntry *index, const char *reason,
						 const char *hint) __attribute__((noreturn));
extern char *index_caught_reason(MemoryContext context);

/* other_views.c */
extern void other_views_check(Catalog *catalog, List *lineage, Bytes tenant, Witness *entries,
							  Witness *children);

#endif
