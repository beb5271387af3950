/*
 * group_ddl.h
 *		Adding children to a table group, changing them and dropping them.
 */
#ifndef PHX_GROUP_DDL_H
#define PHX_GROUP_DDL_H

#include "src/commands/ddl.h"

extern void group_create_child(const Ddl *ddl, const TableDefinition *local, List *split_on,
							   Jsonb *properties);
extern void group_drop_spare_families(HBaseClient *client, const Layout *before,
									  const Layout *after);
extern void group_drop_child(const Ddl *ddl, const TableDefinition *local);

extern void group_refuse_dependents(const TableDefinition *root, const TableDefinition *member,
									const char *name);

/* For phx_alter_table on any plain table. */
extern void group_check_columns(const TableDefinition *local);
extern void group_number_columns(TableDefinition *child);
extern TableDefinition *group_with_member(const TableDefinition *root, TableDefinition *member);
extern void group_check_families(const Layout *layout, const TableDescriptor *descriptor);
extern void group_narrow_descriptor(const Layout *layout, TableDescriptor *descriptor);
extern void group_refuse_ttl(const char *hbase_table, const TableDescriptor *descriptor);

#endif
