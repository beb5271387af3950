/*
 * compat.h
 *		All that differs between PostgreSQL 14 and 18.
 */
#ifndef PHX_COMPAT_H
#define PHX_COMPAT_H

/* In earlier releases, int64_div_fast_to_numeric gives some numbers a wrong scale. */
#if PG_VERSION_NUM < 140007 || (PG_VERSION_NUM >= 150000 && PG_VERSION_NUM < 150002)
#error "phx_fdw needs PostgreSQL 14.7, 15.2 or later"
#endif

#include "access/stratnum.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/pg_locale.h"
#include "utils/syscache.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

/* Neither dropped, nor a virtual generated column, which PostgreSQL computes by itself. */
static inline bool
compat_attribute_is_stored(const FormData_pg_attribute *attribute)
{
#if PG_VERSION_NUM >= 180000
	if (attribute->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
		return false;
#endif
	return !attribute->attisdropped;
}

/* A wait set that lasts until it is freed. */
static inline WaitEventSet *
compat_create_wait_set(int nevents)
{
#if PG_VERSION_NUM >= 170000
	return CreateWaitEventSet(NULL, nevents);
#else
	return CreateWaitEventSet(TopMemoryContext, nevents);
#endif
}

/* The wait event of this name, remembered in *cache. */
static inline uint32
compat_wait_event(uint32 *cache, const char *name)
{
#if PG_VERSION_NUM >= 170000
	if (*cache == 0)
		*cache = WaitEventExtensionNew(name);
#else
	*cache = PG_WAIT_EXTENSION;
#endif
	return *cache;
}

static inline bool
compat_collation_is_c(Oid collation)
{
#if PG_VERSION_NUM >= 180000
	return pg_newlocale_from_collation(collation)->collate_is_c;
#else
	return lc_collate_is_c(collation);
#endif
}

/* The C library's name for the order of a collation; NULL if another library provides it. */
static inline char *
compat_libc_locale(Oid collation)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int cache = is_default ? DATABASEOID : COLLOID;
	HeapTuple tuple = SearchSysCacheCopy1(cache, is_default ? MyDatabaseId : collation);
	AttrNumber attribute = is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate;
	bool isnull;

	if (tuple == NULL)
		return NULL;
	if (!is_default && ((Form_pg_collation) GETSTRUCT(tuple))->collprovider != COLLPROVIDER_LIBC)
		return NULL;
#if PG_VERSION_NUM >= 150000
	if (is_default && ((Form_pg_database) GETSTRUCT(tuple))->datlocprovider != COLLPROVIDER_LIBC)
		return NULL;
	return TextDatumGetCString(SysCacheGetAttr(cache, tuple, attribute, &isnull));
#else
	return NameStr(*DatumGetName(SysCacheGetAttr(cache, tuple, attribute, &isnull)));
#endif
}

/* The columns that the query itself names, offset as pull_varattnos has them. */
static inline Bitmapset *
compat_selected_columns(PlannerInfo *root, RelOptInfo *rel)
{
#if PG_VERSION_NUM >= 160000
	while (rel->parent && planner_rt_fetch(rel->relid, root)->perminfoindex == 0)
		rel = rel->parent;
	if (planner_rt_fetch(rel->relid, root)->perminfoindex == 0)
		return NULL;
	return getRTEPermissionInfo(root->parse->rteperminfos, planner_rt_fetch(rel->relid, root))
		->selectedCols;
#else
	return planner_rt_fetch(rel->relid, root)->selectedCols;
#endif
}

/* The role whose rights a write uses. */
static inline Oid
compat_modify_user(ResultRelInfo *target, EState *estate)
{
#if PG_VERSION_NUM >= 160000
	return ExecGetResultRelCheckAsUser(target, estate);
#else
	const ResultRelInfo *named =
		target->ri_RootResultRelInfo ? target->ri_RootResultRelInfo : target;
	Oid role = exec_rt_fetch(named->ri_RangeTableIndex, estate)->checkAsUser;

	return OidIsValid(role) ? role : GetUserId();
#endif
}

/* Raises an error unless the statement may update all that it inserts into, views included. */
static inline void
compat_require_update_rights(EState *estate)
{
#if PG_VERSION_NUM >= 160000
	typedef RTEPermissionInfo Rights;
	List *all_rights = copyObject(estate->es_rteperminfos);
#else
	typedef RangeTblEntry Rights;
	List *all_rights = copyObject(estate->es_range_table);
#endif
	ListCell *lc;

	foreach(lc, all_rights)
	{
		Rights *rights = lfirst(lc);

		rights->requiredPerms = rights->requiredPerms & ACL_INSERT ? ACL_UPDATE : ACL_NO_RIGHTS;
		rights->updatedCols = rights->insertedCols;
	}
#if PG_VERSION_NUM >= 160000
	ExecCheckPermissions(estate->es_range_table, all_rights, true);
#else
	ExecCheckRTPerms(all_rights, true);
#endif
}

static inline Path *
compat_foreign_path(PlannerInfo *root, RelOptInfo *rel, double rows, Cost startup, Cost total,
					List *pathkeys, Relids required_outer, List *fdw_private)
{
#if PG_VERSION_NUM >= 180000
	return (Path *) create_foreignscan_path(root, rel, NULL, rows, 0, startup, total, pathkeys,
											required_outer, NULL, NIL, fdw_private);
#elif PG_VERSION_NUM >= 170000
	return (Path *) create_foreignscan_path(root, rel, NULL, rows, startup, total, pathkeys,
											required_outer, NULL, NIL, fdw_private);
#else
	return (Path *) create_foreignscan_path(root, rel, NULL, rows, startup, total, pathkeys,
											required_outer, NULL, fdw_private);
#endif
}

/* A path above another is as much to be avoided, now that this is no longer in their costs. */
static inline void
compat_inherit_disabling(Path *path, const Path *below)
{
#if PG_VERSION_NUM >= 180000
	path->disabled_nodes = below->disabled_nodes;
#endif
}

#if PG_VERSION_NUM >= 180000
#define compat_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#else
#define compat_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#endif

#if PG_VERSION_NUM < 150000
#define CUSTOMPATH_SUPPORT_PROJECTION 0 /* all do */
#endif

#if PG_VERSION_NUM >= 180000
#define compat_pathkey_descends(key) ((key)->pk_cmptype == COMPARE_GT)
#else
#define compat_pathkey_descends(key) ((key)->pk_strategy == BTGreaterStrategyNumber)
#endif

#if PG_VERSION_NUM >= 160000
#define compat_parse_type(text, type, typmod) parseTypeString(text, type, typmod, NULL)
#else
#define compat_parse_type(text, type, typmod) parseTypeString(text, type, typmod, false)
#endif

#endif
