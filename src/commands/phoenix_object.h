/*
 * phoenix_object.h
 *		A Phoenix table or global index: an entry in the catalog, and an HBase table.
 */
#ifndef PHX_PHOENIX_OBJECT_H
#define PHX_PHOENIX_OBJECT_H

#include "src/catalog/metadata.h"
#include "src/catalog/new_entry.h"
#include "src/commands/ddl.h"

typedef struct PhoenixObject
{
	const Ddl *ddl;
	Catalog *catalog;
	CatalogName name;
	char *full_name;
	char *hbase_table;
	CatalogEntry *entry; /* as last read; NULL if there is none */
	int tries;
} PhoenixObject;

extern PhoenixObject object_of_relation(const Ddl *ddl);
extern PhoenixObject object_named(const PhoenixObject *table, Bytes name);
extern PhoenixObject object_beside(const PhoenixObject *table, List *spellings);
extern Layout *object_require_table(const PhoenixObject *table);
extern bool object_in_namespace(const PhoenixObject *object);
extern bool object_change(PhoenixObject *object, CatalogChange *change);

extern void object_create(PhoenixObject *object, const NewEntry *entry, List *rows,
						  const TableDescriptor *descriptor, List *split_on);
extern bool object_has_views(const PhoenixObject *table);
extern void object_doom(const PhoenixObject *table);
extern void object_drop(PhoenixObject *object, CatalogAction action, List *rows);
extern void object_set_properties(Row *header, List *properties);
extern bool object_is_leftover(const PhoenixObject *object, const char *data_table);

#endif
