/*
 * index_build.h
 *		Having the region servers write the entries of a Phoenix index.
 */
#ifndef PHX_INDEX_BUILD_H
#define PHX_INDEX_BUILD_H

#include "src/catalog/entry.h"

extern void index_build(HBaseClient *client, CatalogEntry *table, const CatalogEntry *index,
						int64 since);

#endif
