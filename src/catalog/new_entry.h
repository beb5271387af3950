/*
 * new_entry.h
 *		Making the rows that Phoenix's catalog needs for a table, an index or a change to one.
 */
#ifndef PHX_NEW_ENTRY_H
#define PHX_NEW_ENTRY_H

#include "src/catalog/entry.h"
#include "src/phoenix/maintainer.h"

typedef struct NewEntry
{
	CatalogName name;
	const CatalogEntry *parent; /* of an index */
	List *columns; /* of LayoutColumn; a key column of an index has its source as default_sql */
	int salt_buckets;
	CellFormat format;
	bool in_namespace;
	bool immutable;
	bool multi_tenant;
} NewEntry;

extern Row *catalog_row(CatalogName name, Bytes column, Bytes family);
extern Row *catalog_deletion(CatalogName name, Bytes column, Bytes family);
extern void catalog_set_integer(Row *row, const char *qualifier, int64 value, int width);
extern void catalog_set_byte(Row *row, const char *qualifier, int value);

/* Each list of Rows begins with the header. */
extern List *rows_to_create(const NewEntry *entry);
extern List *rows_to_add_columns(const CatalogEntry *entry, List *columns);
extern List *rows_to_drop_columns(const CatalogEntry *entry, List *columns);

#endif
