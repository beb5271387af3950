/*
 * access.c
 *		Finding the objects that functions are called on, with the caller's privileges.
 */
#include "postgres.h"

#include "access/relation.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "src/commands/access.h"
#include "src/scan/foreign_scan.h"

/* It stays locked until the transaction ends. */
static Relation
open_our_table(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);

	if (relation->rd_rel->relkind != RELKIND_FOREIGN_TABLE ||
		GetFdwRoutineForRelation(relation, false)->BeginForeignScan != foreign_scan_begin)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not a foreign table of phx_fdw", RelationGetRelationName(relation)));
	return relation;
}

/* Checks its layout, too. */
RemoteTable *
table_for_reading(Oid relid)
{
	Relation relation = open_our_table(relid);
	AclResult permission = pg_class_aclcheck(relid, GetUserId(), ACL_SELECT);

	if (permission != ACLCHECK_OK)
		aclcheck_error(permission, OBJECT_FOREIGN_TABLE, RelationGetRelationName(relation));
	relation_close(relation, NoLock);
	return remote_table_refresh(remote_table_get(relid, GetUserId()));
}

static void
require_usage(const ForeignServer *server)
{
	if (!DatumGetBool(DirectFunctionCall2(has_server_privilege_id,
										  ObjectIdGetDatum(server->serverid),
										  CStringGetTextDatum("USAGE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_SERVER, server->servername);
}

Oid
server_for_using(const char *name)
{
	ForeignServer *server = GetForeignServerByName(name, false);
	Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;

	require_usage(server);
	if (!OidIsValid(handler) || GetFdwRoutine(handler)->BeginForeignScan != foreign_scan_begin)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a server of phx_fdw", name));
	return server->serverid;
}

/* For a function that changes the remote table's structure.  The caller closes the relation. */
Relation
table_for_changing(Oid relid, const char *function, Connection **connection)
{
	Relation relation = open_our_table(relid);
	ForeignServer *server = GetForeignServer(GetForeignServerIdByRelId(relid));

	if (!has_privs_of_role(GetUserId(), relation->rd_rel->relowner))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_FOREIGN_TABLE, RelationGetRelationName(relation));
	require_usage(server);
	PreventCommandIfReadOnly(function);
	*connection = connection_get(server->serverid, GetUserId());
	return relation;
}
