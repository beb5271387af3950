/*
 * access.c
 *		Finding the objects that functions are called on, with the caller's privileges.
 */
#include "postgres.h"

#include "access/relation.h"
#include "foreign/fdwapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "src/commands/access.h"
#include "src/scan/foreign_scan.h"

/* Locks one of our foreign tables until the transaction ends, and checks its layout. */
RemoteTable *
table_for_reading(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	const char *name = RelationGetRelationName(relation);
	AclResult permission = pg_class_aclcheck(relid, GetUserId(), ACL_SELECT);

	if (relation->rd_rel->relkind != RELKIND_FOREIGN_TABLE ||
		GetFdwRoutineForRelation(relation, false)->BeginForeignScan != foreign_scan_begin)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a foreign table of phx_fdw", name));
	if (permission != ACLCHECK_OK)
		aclcheck_error(permission, OBJECT_FOREIGN_TABLE, name);
	relation_close(relation, NoLock);
	return remote_table_refresh(remote_table_get(relid, GetUserId()));
}
