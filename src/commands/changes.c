/*
 * changes.c
 *		phx_changes.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/jsonb.h"
#include "utils/rel.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "src/base/compat.h"
#include "src/commands/access.h"
#include "src/commands/result.h"
#include "src/scan/change_feed.h"

PG_FUNCTION_INFO_V1(phx_changes);

typedef enum ResultColumn
{
	RESULT_CHANGED_AT,
	RESULT_OPERATION,
	RESULT_KEY,
	RESULT_BEFORE,
	RESULT_AFTER,
} ResultColumn;

typedef struct Collector
{
	TableReader *reader;
	TupleTableSlot *row;
	TupleTableSlot *change;
	Tuplesortstate *sorted;
} Collector;

static Datum
row_as_jsonb(const Collector *collector, const Row *row)
{
	TupleDesc descriptor = collector->row->tts_tupleDescriptor;
	Datum json;

	table_reader_decode(collector->reader, row, collector->row);
	json = DirectFunctionCall1(row_to_json, ExecFetchSlotHeapTupleDatum(collector->row));
	json = DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(json)));

	/* A virtual column would show as null. */
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

		if (attribute->attgenerated && !compat_attribute_is_stored(attribute))
			json = DirectFunctionCall2(jsonb_delete, json,
									   CStringGetTextDatum(NameStr(attribute->attname)));
	}
	return json;
}

static Datum
key_of_jsonb(const RemoteTable *table, Datum row)
{
	JsonbParseState *key = NULL;
	ListCell *lc;

	pushJsonbValue(&key, WJB_BEGIN_OBJECT, NULL);
	foreach(lc, table->fields)
	{
		const Field *field = lfirst(lc);
		JsonbValue name = {jbvString};

		if (field == NULL || !column_is_key(field->column))
			continue;
		name.val.string.val = (char *) field->name;
		name.val.string.len = (int) strlen(field->name);
		pushJsonbValue(&key, WJB_KEY, &name);
		pushJsonbValue(&key, WJB_VALUE,
					   getKeyJsonValueFromContainer(&DatumGetJsonbP(row)->root, field->name,
													name.val.string.len, NULL));
	}
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&key, WJB_END_OBJECT, NULL)));
}

static void
collect_change(void *argument, int64 time, const Row *before, const Row *after)
{
	Collector *collector = argument;
	Datum *values = collector->change->tts_values;
	bool *nulls = collector->change->tts_isnull;

	ExecClearTuple(collector->change);
	memset(nulls, false, (RESULT_AFTER + 1) * sizeof(bool));
	values[RESULT_CHANGED_AT] = TimestampTzGetDatum(timestamp_of_hbase_time(time));
	values[RESULT_OPERATION] = CStringGetTextDatum(!before ? "insert"
												   : after ? "update"
														   : "delete");
	nulls[RESULT_BEFORE] = before == NULL;
	nulls[RESULT_AFTER] = after == NULL;
	if (before)
		values[RESULT_BEFORE] = row_as_jsonb(collector, before);
	if (after)
		values[RESULT_AFTER] = row_as_jsonb(collector, after);
	values[RESULT_KEY] = key_of_jsonb(table_reader_table(collector->reader),
									  values[after ? RESULT_AFTER : RESULT_BEFORE]);
	tuplesort_puttupleslot(collector->sorted, ExecStoreVirtualTuple(collector->change));
}

static Tuplesortstate *
begin_sorting_by_time(TupleDesc descriptor)
{
	AttrNumber attribute = RESULT_CHANGED_AT + 1;
	Oid less = lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_LT_OPR)->lt_opr;
	Oid collation = InvalidOid;
	bool nulls_first = false;

	return tuplesort_begin_heap(descriptor, 1, &attribute, &less, &collation, &nulls_first,
								work_mem, NULL, 0);
}

static Collector
create_collector(Oid relid, TupleDesc result)
{
	RemoteTable *table = table_for_reading(relid);
	Relation relation = relation_open(relid, NoLock);
	TupleDesc descriptor = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	ReadPurpose purpose = {0};

	relation_close(relation, NoLock);
	purpose.attributes = stored_attributes(descriptor);
	table = remote_table_require(table, purpose.attributes);
	if (table->layout->root)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot list the changes to foreign table \"%s\"", table->name),
				errdetail("It is a child in a table group."),
				errhint("It can be read as of a past time."));
	if (table->layout->by_cell)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot list the changes to foreign table \"%s\"", table->name),
				errdetail("It has layout \"cells\"."),
				errhint("Map the table by rows, or read its cells with the option versions."));
	return (Collector){
		table_reader_create(table, &purpose), MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual),
		MakeSingleTupleTableSlot(result, &TTSOpsVirtual), begin_sorting_by_time(result)};
}

static void
check_window(FunctionCallInfo fcinfo)
{
	/* An empty answer would pass for a window in which nothing happened. */
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the arguments of phx_changes() cannot be null"));
	if (PG_GETARG_TIMESTAMPTZ(2) > GetCurrentTimestamp())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a window of changes cannot end in the future"),
				errdetail("The next window would miss what happens until then."));
	if (PG_GETARG_TIMESTAMPTZ(1) > PG_GETARG_TIMESTAMPTZ(2))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a window of changes cannot end before it begins"));
}

Datum
phx_changes(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = result_begin(fcinfo);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(result->setDesc, &TTSOpsMinimalTuple);
	int guc_level = NewGUCNestLevel();
	Collector collector;

	/* Under other settings, a float might not read back the same. */
	set_config_option("extra_float_digits", "3", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
					  0, false);
	check_window(fcinfo);
	collector = create_collector(PG_GETARG_OID(0), result->setDesc);
	feed_changes(collector.reader, hbase_time_from(PG_GETARG_TIMESTAMPTZ(1)),
				 hbase_time_from(PG_GETARG_TIMESTAMPTZ(2)), collect_change, &collector);
	tuplesort_performsort(collector.sorted);
	while (tuplesort_gettupleslot(collector.sorted, true, false, slot, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		tuplestore_puttupleslot(result->setResult, slot);
	}
	tuplesort_end(collector.sorted);
	AtEOXact_GUC(true, guc_level);
	return (Datum) 0;
}
