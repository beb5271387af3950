/*
 * schema.h
 *		Listing, creating, changing and dropping tables.
 */
#ifndef PHX_SCHEMA_H
#define PHX_SCHEMA_H

#include "src/hbase/client.h"
#include "src/hbase/descriptor.h"

#define DEFAULT_NAMESPACE "default"

typedef enum SchemaAction
{
	CREATE_NAMESPACE, /* the table's */
	CREATE_TABLE,
	MODIFY_TABLE, /* a family that the descriptor lacks loses its data */
	ADD_FAMILY,
	MODIFY_FAMILY,
	DELETE_FAMILY,
	DISABLE_TABLE,
	DELETE_TABLE,
} SchemaAction;

typedef struct SchemaChange
{
	SchemaAction action;
	const char *table;
	const TableDescriptor *descriptor;
	List *split_keys; /* of Bytes: not empty, and ascending */
	const FamilyDescriptor *family;
} SchemaChange;

extern char *table_namespace(const char *table);
extern const char *table_qualifier(const char *table);

extern List *hbase_list_tables(HBaseClient *client, const char *namespace);
extern TableDescriptor hbase_read_descriptor(HBaseClient *client, const char *table);
extern bool hbase_create_table(HBaseClient *client, const char *table,
							   const TableDescriptor *descriptor, List *split_keys,
							   Failure *refusal);
extern void hbase_modify_table(HBaseClient *client, const char *table,
							   const TableDescriptor *descriptor);
extern void hbase_drop_families(HBaseClient *client, const char *table, List *names);
extern bool hbase_drop_table(HBaseClient *client, const char *table);

#endif
