/*
 * tally.c
 *		An aggregate's state over some rows, in a form that can be added to another.
 *
 * The arithmetic is that of PostgreSQL's own aggregates, so that the results have the same scale.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/syscache.h"

#include "src/scan/tally.h"

static bool
is_extreme(const Measure *measure)
{
	return measure->kind == MEASURE_MIN || measure->kind == MEASURE_MAX;
}

Tally *
tally_create(const Measure *measure)
{
	const Aggref *call = measure->call;
	Tally *tally = palloc0(sizeof(Tally));

	tally->measure = measure;
	tally->argument_type = call->aggargtypes ? linitial_oid(call->aggargtypes) : InvalidOid;
	tally->value_type = is_extreme(measure) ? call->aggtype : NUMERICOID;
	get_typlenbyval(tally->value_type, &tally->value_length, &tally->value_by_value);
	tally->context = CurrentMemoryContext;
	tally->total.isnull = true;
	if (is_extreme(measure))
	{
		tally->order.ssup_cxt = CurrentMemoryContext;
		tally->order.ssup_collation = call->inputcollid;
		PrepareSortSupportFromOrderingOp(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
														 ObjectIdGetDatum(call->aggfnoid)),
										 &tally->order);
	}
	return tally;
}

/* For one row, which has this value in the measure's column. */
Part
part_of_value(const Tally *tally, Datum value, bool isnull)
{
	Part part = {!isnull, value, isnull || tally->measure->kind == MEASURE_COUNT};

	if (!part.isnull && !is_extreme(tally->measure) && tally->argument_type != NUMERICOID)
		part.value =
			NumericGetDatum(int64_to_numeric(integer_of_datum(tally->argument_type, value)));
	return part;
}

/* From what a server gave for the measure's aggregates.  False if that cannot be relied on. */
bool
part_of_results(const Tally *tally, const Field *field, const Bytes *results, Part *part)
{
	MeasureKind kind = tally->measure->kind;

	*part = (Part){.isnull = true};
	if (kind == MEASURE_COUNT || kind == MEASURE_AVG)
	{
		if (results->len > 0)
			part->count =
				(int64) (read_big_endian(results->data, results->len) ^ (uint64) PG_INT64_MIN);
		results++;
	}
	if (is_extreme(tally->measure))
		return measure_read_value(field, results[0], &part->value, &part->isnull);
	part->isnull = kind == MEASURE_COUNT || results[0].len == 0;
	return part->isnull || measure_read_sum(field, results, &part->value);
}

static void
set_value(Tally *tally, Datum value, bool isnull)
{
	MemoryContext caller = MemoryContextSwitchTo(tally->context);

	if (!tally->total.isnull && !tally->value_by_value)
		pfree(DatumGetPointer(tally->total.value));
	tally->total.isnull = isnull;
	if (!isnull)
		tally->total.value = datumCopy(value, tally->value_by_value, tally->value_length);
	MemoryContextSwitchTo(caller);
}

void
tally_add(Tally *tally, Part part)
{
	Part *total = &tally->total;

	total->count += part.count;
	if (part.isnull)
		return;
	if (!total->isnull && !is_extreme(tally->measure))
		set_value(tally, DirectFunctionCall2(numeric_add, total->value, part.value), false);
	else if (total->isnull ||
			 ApplySortComparator(part.value, false, total->value, false, &tally->order) < 0)
		set_value(tally, part.value, false);
}

/* It lasts until the tally changes. */
Datum
tally_result(const Tally *tally, bool *isnull)
{
	const Measure *measure = tally->measure;
	const Part *total = &tally->total;

	*isnull = total->isnull && measure->kind != MEASURE_COUNT;
	if (measure->kind == MEASURE_COUNT || *isnull)
		return Int64GetDatum(total->count);
	if (measure->kind == MEASURE_AVG)
		return DirectFunctionCall2(numeric_div, total->value,
								   NumericGetDatum(int64_to_numeric(total->count)));
	if (measure->kind == MEASURE_SUM && measure->call->aggtype == INT8OID)
		return DirectFunctionCall1(numeric_int8, total->value);
	return total->value;
}

void
tally_clear(Tally *tally)
{
	set_value(tally, (Datum) 0, true);
	tally->total.count = 0;
}
