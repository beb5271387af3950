/*
 * import.h
 *		IMPORT FOREIGN SCHEMA.
 */
#ifndef PHX_IMPORT_H
#define PHX_IMPORT_H

#include "nodes/parsenodes.h"

#include "src/catalog/plain_table.h"
#include "src/commands/definition.h"
#include "src/connection/connection.h"

/* import.c */
extern List *import_schema(ImportForeignSchemaStmt *statement, Oid server);
extern void warn_of_unknown_tables(const ImportForeignSchemaStmt *statement, List *local_names);

/* import_hbase.c */
extern char *plain_column_definition(const ColumnDefinition *column, const Layout *layout,
									 const LayoutColumn *stored, const ImportTarget *target);
extern List *import_namespace(ImportForeignSchemaStmt *statement, Connection *connection,
							  ImportTarget target);

#endif
