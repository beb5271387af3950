/*
 * metadata.h
 *		Changing Phoenix's catalog, through the coprocessor that guards it.
 */
#ifndef PHX_METADATA_H
#define PHX_METADATA_H

#include "src/catalog/entry.h"

typedef enum CatalogAction
{
	CATALOG_CREATE,
	CATALOG_ADD_COLUMNS,
	CATALOG_SET_PROPERTIES,
	CATALOG_DROP_COLUMNS,
	CATALOG_DROP_TABLE,
	CATALOG_DROP_INDEX,
	CATALOG_SET_INDEX_STATE,
} CatalogAction;

typedef struct CatalogChange
{
	CatalogAction action;
	const char *object; /* for messages */
	List *rows;			/* of Row, the object's header first; one without cells is deleted */
	List *mutexes;		/* of Bytes: the keys to hold meanwhile */
} CatalogChange;

extern char *phoenix_version(const Catalog *catalog);
extern bool phoenix_change_catalog(const Catalog *catalog, const CatalogChange *change);

#endif
