/*
 * measure.c
 *		The aggregates and sorts that region servers can work out as PostgreSQL would.
 *
 * A sum of floats stays here, since its last digits depend on the order of adding.  So does one of
 * a numeric with no declared scale: its scale is that of the finest value, which no server tells.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "src/encode/decimal.h"
#include "src/phoenix/expression.h"
#include "src/phoenix/summaries.h"
#include "src/phoenix/writable.h"
#include "src/pushdown/measure.h"
#include "src/pushdown/server_filter.h"

const char *const measure_names[] = {"count", "sum", "avg", "min", "max"};

/* NULL unless it is a user's column, perhaps relabeled in a way that keeps its order. */
const Var *
column_of_expression(const Expr *expression)
{
	while (IsA(expression, RelabelType))
	{
		const RelabelType *relabeling = (const RelabelType *) expression;
		Oid from = getBaseType(exprType((Node *) relabeling->arg));

		if (relabeling->resulttype != from &&
			!(relabeling->resulttype == TEXTOID && from == VARCHAROID))
			return NULL;
		expression = relabeling->arg;
	}
	return IsA(expression, Var) && ((const Var *) expression)->varattno > 0
			   ? (const Var *) expression
			   : NULL;
}

/* NULL if it is not one that we can put together from parts. */
Measure *
measure_of_call(const Aggref *call)
{
	const Expr *argument = call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
	const char *name = get_func_name(call->aggfnoid);
	Measure *measure = palloc0(sizeof(Measure));
	const Var *column;
	Oid type;

	while (measure->kind < MEASURE_MAX && strcmp(name, measure_names[measure->kind]) != 0)
		measure->kind++;
	if (strcmp(name, measure_names[measure->kind]) != 0 || call->aggfnoid >= FirstNormalObjectId ||
		call->aggfilter || call->aggorder)
		return NULL;
	measure->call = call;
	measure->distinct = call->aggdistinct != NIL && measure->kind < MEASURE_MIN;
	if (argument == NULL || (measure->kind == MEASURE_COUNT && !measure->distinct &&
							 IsA(argument, Const) && !((const Const *) argument)->constisnull))
		return measure;

	column = column_of_expression(argument);
	type = exprType((Node *) argument);
	if (column == NULL || ((measure->kind == MEASURE_SUM || measure->kind == MEASURE_AVG) &&
						   !type_is_integer(type) && type != NUMERICOID))
		return NULL;
	measure->attribute = column->varattno;
	return measure;
}

static bool
server_can_read(const Layout *layout, const Field *field)
{
	/* We never see most of the values, so none may be one that the declared type would refuse. */
	return field_is_readable_by_server(layout, field) && conversion_takes_all(field->conversion);
}

bool
server_can_measure(const Layout *layout, List *fields, const Measure *measure)
{
	const Field *field;

	if (measure->attribute == 0)
		return true;
	field = list_nth(fields, measure->attribute - 1);
	if (measure->distinct)
		return field_is_readable_by_server(layout, field);
	if (!server_can_read(layout, field))
		return false;
	if (measure->kind == MEASURE_MIN || measure->kind == MEASURE_MAX)
		return value_order(field, measure->call->inputcollid) >= ORDER_WITH_TIES;

	if (measure->kind == MEASURE_COUNT)
		return true;

	/*
	 * In a mapped view other programs write the rows, so only what is checked in full is added up.
	 */
	if (!layout_has_empty_cell(layout))
		return field->column->type.scalar->kind == KIND_INTEGER && !column_is_key(field->column);
	return field->column->type.scalar->kind == KIND_INTEGER || field->conversion->typmod >= 0;
}

/* Any type will do: the server tells groups apart by their bytes, and we merge those that tie. */
bool
server_can_group(const Layout *layout, List *fields, List *columns)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		if (!field_is_readable_by_server(
				layout, list_nth(fields, ((const SortColumn *) lfirst(lc))->attribute - 1)))
			return false;
	}
	return true;
}

bool
server_can_sort(const Layout *layout, List *fields, List *sort)
{
	ListCell *lc;

	foreach(lc, sort)
	{
		const SortColumn *column = lfirst(lc);
		const Field *field = list_nth(fields, column->attribute - 1);

		if (!server_can_read(layout, field) || value_order(field, column->collation) <
												   (lnext(sort, lc) ? ORDER_SAME : ORDER_WITH_TIES))
			return false;
	}
	return true;
}

static ServerAggregate *
make_aggregate(Operation function, Bytes *argument, int width)
{
	ServerAggregate *aggregate = palloc(sizeof(ServerAggregate));

	*aggregate = (ServerAggregate){expression_operation(function, list_make1(argument)), width};
	return aggregate;
}

/* The server adds integers in 64 bits, and would let a sum of BIGINTs wrap around. */
static bool
is_added_as_decimal(const Field *field)
{
	int width = stored_width(&field->column->type);

	return width == 0 || width == sizeof(int64);
}

static ServerAggregate *
sum_of_field(const Layout *layout, const Field *field)
{
	Bytes *value = expression_column_or_default(layout, field->column, field->default_value);

	if (!is_added_as_decimal(field))
		return make_aggregate(OPERATION_SUM, value, sizeof(int64));
	if (field->column->type.scalar->kind != KIND_DECIMAL)
		value = expression_coerce(value, "DECIMAL");
	return make_aggregate(OPERATION_SUM, value, 0);
}

/*
 * The server adds up bad bytes with no complaint.  So we ask for their extremes, or their widths'.
 */
static List *
sum_with_guards(const Layout *layout, const Field *field)
{
	bool is_integer = field->column->type.scalar->kind == KIND_INTEGER;
	Bytes *guarded = expression_of_field(layout, field);

	if (is_integer)
		guarded = expression_operation(OPERATION_OCTET_LENGTH, list_make1(guarded));
	return list_make3(sum_of_field(layout, field),
					  make_aggregate(OPERATION_MIN, guarded, is_integer ? sizeof(int32) : 0),
					  make_aggregate(OPERATION_MAX, guarded, is_integer ? sizeof(int32) : 0));
}

/* The ServerAggregates for a measure that is not distinct: a count, those of a value, or both. */
List *
measure_aggregates(const Layout *layout, List *fields, const Measure *measure)
{
	const Field *field = measure->attribute > 0 ? list_nth(fields, measure->attribute - 1) : NULL;
	Bytes *bytes = field ? expression_of_field(layout, field) : expression_integer(1);
	ServerAggregate *count = make_aggregate(OPERATION_COUNT, bytes, sizeof(int64));

	if (measure->kind == MEASURE_COUNT || field == NULL)
		return list_make1(count);
	if (measure->kind == MEASURE_SUM)
		return sum_with_guards(layout, field);
	if (measure->kind == MEASURE_AVG)
		return lcons(count, sum_with_guards(layout, field));
	return list_make1(
		make_aggregate(measure->kind == MEASURE_MIN ? OPERATION_MIN : OPERATION_MAX, bytes, 0));
}

static bool
decimal_fits(Bytes bytes, int precision, int scale)
{
	Decimal decimal;

	return decimal_decode(bytes, false, &decimal) && decimal_fraction_digits(&decimal) <= scale &&
		   decimal_integer_digits(&decimal) <= precision - scale;
}

static bool
guard_holds(const StoredType *type, Bytes result)
{
	if (type->scalar->kind == KIND_INTEGER)
		return bytes_equal(result, phoenix_integer(stored_width(type)));
	return decimal_fits(result, type->length, type->scale);
}

/*
 * As a numeric with the field's scale.  False if the server may have rounded it, or met bad bytes.
 */
bool
measure_read_sum(const Field *field, const Bytes *results, Datum *sum)
{
	const Conversion *declared = field->conversion;
	Conversion conversion = {.declared_type = NUMERICOID,
							 .type = NUMERICOID,
							 .typmod = -1,
							 .min_ordinal = PG_INT64_MIN,
							 .max_ordinal = PG_INT64_MAX};
	bool isnull;

	if (!guard_holds(&declared->stored, results[1]) ||
		!guard_holds(&declared->stored, results[2]) ||
		(is_added_as_decimal(field) &&
		 !decimal_fits(results[0], DECIMAL_MAX_DIGITS, declared->stored.scale)))
		return false;
	conversion.stored = stored_type_named(is_added_as_decimal(field) ? "DECIMAL" : "BIGINT");
	*sum = value_decode(&conversion, results[0], &isnull);
	if (declared->type == NUMERICOID && declared->typmod >= 0)
		*sum = DirectFunctionCall2(numeric_round, *sum,
								   Int32GetDatum(numeric_scale_of(declared->typmod)));
	return true;
}

/* A group's key, or an extreme.  False for bad bytes: reading the rows will say where they are. */
bool
measure_read_value(const Field *field, Bytes result, Datum *value, bool *isnull)
{
	Bytes stored = column_flip(field->column, result);

	if (!value_is_well_formed(field->conversion, stored))
		return false;
	*value = value_decode(field->conversion, stored, isnull);
	return true;
}

/* Has each region send only its first rows in the order of the SortColumns. */
void
top_rows_attach(const Layout *layout, List *fields, List *sort, int count, HBaseQuery *query)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, sort)
	{
		const SortColumn *column = lfirst(lc);
		TopKey *key = palloc(sizeof(TopKey));

		*key = (TopKey){expression_of_field(layout, list_nth(fields, column->attribute - 1)),
						column->descending, column->nulls_first};
		keys = lappend(keys, key);
	}
	phoenix_keep_top_rows(query, layout, keys, count);
}

/* Or the values of a column, which comes to the same if that is never NULL. */
bool
measure_counts_rows(const Measure *measure)
{
	return measure->kind == MEASURE_COUNT && !measure->distinct;
}
