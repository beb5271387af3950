/*
 * traits.h
 *		What a table's descriptor says, as far as the master will tell.
 */
#ifndef PHX_TRAITS_H
#define PHX_TRAITS_H

#include "src/catalog/remote_table.h"
#include "src/catalog/table_index.h"

extern TableTraits table_traits(RemoteTable *table, int64 max_age_ms);
extern bool table_index_serves(RemoteTable *table, const TableIndex *index,
							   const Bitmapset *not_null);
extern bool table_index_is_trusted(RemoteTable *table, const TableIndex *index);
extern bool traits_have_family(TableTraits traits, Bytes family);

/* For what is not worth asking the master in each statement. */
#define RECENT_TRAITS_MS 60000

#endif
