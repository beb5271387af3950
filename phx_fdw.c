/*
 * phx_fdw.c
 *		Foreign data wrapper for Apache HBase and Apache Phoenix: the module's entry points.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "foreign/fdwapi.h"

#include "src/catalog/remote_table.h"
#include "src/commands/import.h"
#include "src/connection/options.h"
#include "src/connection/settings.h"
#include "src/pending/history.h"
#include "src/plan/aggregate_plan.h"
#include "src/plan/analyze.h"
#include "src/plan/column_statistics.h"
#include "src/plan/join_plan.h"
#include "src/plan/modify_plan.h"
#include "src/plan/scan_plan.h"
#include "src/scan/foreign_scan.h"
#include "src/write/commit.h"
#include "src/write/modify.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(phx_fdw_handler);
PG_FUNCTION_INFO_V1(phx_fdw_validator);

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_init();
	connection_cache_init();
	remote_table_cache_init();
	history_init();
	commit_init();
	column_statistics_init();
	join_plan_init();
	parallel_init();
}

Datum
phx_fdw_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	routine->GetForeignRelSize = scan_plan_size;
	routine->GetForeignPaths = scan_plan_paths;
	routine->GetForeignJoinPaths = scan_plan_join_paths;
	routine->GetForeignUpperPaths = aggregate_plan_paths;
	routine->GetForeignPlan = scan_plan_create;
	routine->AnalyzeForeignTable = analyze_table;

	routine->BeginForeignScan = foreign_scan_begin;
	routine->IterateForeignScan = foreign_scan_next;
	routine->ReScanForeignScan = foreign_scan_restart;
	routine->EndForeignScan = foreign_scan_end;
	routine->ExplainForeignScan = foreign_scan_explain;

	routine->IsForeignScanParallelSafe = parallel_is_safe;
	routine->EstimateDSMForeignScan = parallel_estimate;
	routine->InitializeDSMForeignScan = parallel_begin;
	routine->ReInitializeDSMForeignScan = parallel_restart;
	routine->InitializeWorkerForeignScan = parallel_join;
	routine->ShutdownForeignScan = parallel_end;

	routine->IsForeignRelUpdatable = modify_plan_commands;
	routine->AddForeignUpdateTargets = modify_plan_identity;
	routine->PlanForeignModify = modify_plan_create;
	routine->GetForeignRowMarkType = modify_plan_row_mark;

	routine->BeginForeignModify = modify_begin;
	routine->BeginForeignInsert = modify_begin_copy;
	routine->GetForeignModifyBatchSize = modify_batch_size;
	routine->ExecForeignInsert = modify_insert;
	routine->ExecForeignBatchInsert = modify_insert_batch;
	routine->ExecForeignUpdate = modify_update;
	routine->ExecForeignDelete = modify_delete;
	routine->EndForeignModify = modify_end;
	routine->EndForeignInsert = modify_end;
	routine->ExplainForeignModify = modify_explain;
	routine->RefetchForeignRow = lock_row;
	routine->ExecForeignTruncate = truncate_tables;

	routine->ImportForeignSchema = import_schema;

	PG_RETURN_POINTER(routine);
}

Datum
phx_fdw_validator(PG_FUNCTION_ARGS)
{
	options_validate(untransformRelOptions(PG_GETARG_DATUM(0)), PG_GETARG_OID(1));
	PG_RETURN_VOID();
}
