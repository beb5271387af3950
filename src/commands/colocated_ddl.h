/*
 * colocated_ddl.h
 *		Creating, dropping and realigning co-located indexes.
 */
#ifndef PHX_COLOCATED_DDL_H
#define PHX_COLOCATED_DDL_H

#include "src/commands/ddl.h"
#include "src/upkeep/sweep.h"

/* The lists are of OrderedName. */
extern void colocated_create_index(const Ddl *ddl, const char *name, List *indexed, List *included);
extern void colocated_drop_index(const Ddl *ddl, const char *name);
extern void colocated_realign_index(const Ddl *ddl, const char *name);
extern void colocated_follow_table(const Ddl *ddl);
extern ColocatedIndex *colocated_index_named(const IndexSet *set, const char *name,
											 IndexState state);

/* colocated_definition.c */
extern ColocatedIndex *colocated_define(const Ddl *ddl, const TableDefinition *local,
										const TableDefinition *stored, const char *name,
										List *indexed, List *included);
extern void colocated_check_change(const IndexSet *set, const Layout *layout,
								   const TableDescriptor *descriptor);

/* colocated_families.c */
extern List *families_that_expire(const TableDescriptor *descriptor, List *indexes);
extern bool hidden_families_follow_ttl(const TableDescriptor *descriptor);
extern void hidden_families_prepare(HBaseClient *client, const Layout *table,
									TableDescriptor descriptor, bool for_index);
extern bool endpoint_works(HBaseClient *client, const char *hbase_table);

#endif
