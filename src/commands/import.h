/*
 * import.h
 *		IMPORT FOREIGN SCHEMA.
 */
#ifndef PHX_IMPORT_H
#define PHX_IMPORT_H

#include "nodes/parsenodes.h"

extern List *import_schema(ImportForeignSchemaStmt *statement, Oid server);

#endif
