/*
 * access.h
 *		Finding the objects that functions are called on.
 */
#ifndef PHX_ACCESS_H
#define PHX_ACCESS_H

#include "src/catalog/remote_table.h"

extern Oid server_for_using(const char *name);
extern RemoteTable *table_for_reading(Oid relid);
extern Relation table_for_changing(Oid relid, const char *function, Connection **connection);

#endif
