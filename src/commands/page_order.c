/*
 * page_order.c
 *		The order of a paging session, and the rows that come after one in it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "src/catalog/table_index.h"
#include "src/commands/page_order.h"
#include "src/scan/scan_spec.h"

static const TypeCacheEntry *
operators_of(Form_pg_attribute column)
{
	return lookup_type_cache(getBaseType(column->atttypid),
							 TYPECACHE_LT_OPR | TYPECACHE_EQ_OPR | TYPECACHE_GT_OPR);
}

static bool
is_sortable(Form_pg_attribute column)
{
	return OidIsValid(operators_of(column)->lt_opr) && OidIsValid(operators_of(column)->gt_opr);
}

/* Leaves out an item that could break no tie. */
List *
page_order_append(List *order, OrderItem item)
{
	OrderItem *copy = palloc(sizeof(OrderItem));
	ListCell *lc;

	if (!is_sortable(item.column))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("cannot page in the order of column \"%s\"", NameStr(item.column->attname)),
				errdetail("Type %s has no order.", format_type_be(item.column->atttypid)));
	foreach(lc, order)
	{
		const OrderItem *earlier = lfirst(lc);

		if (earlier->column->attnum == item.column->attnum &&
			(earlier->collation == item.collation ||
			 get_collation_isdeterministic(earlier->collation)))
			return order;
	}
	*copy = item;
	return lappend(order, copy);
}

/* The attribute that shows a part of the table's key or an index's, or InvalidAttrNumber. */
static AttrNumber
attribute_of_part(const RemoteTable *table, const LayoutColumn *part)
{
	ListCell *lc;

	foreach(lc, table->fields)
	{
		const Field *field = lfirst(lc);

		if (field && field->column == (part->source ? part->source : part))
			return (AttrNumber) (foreach_current_index(lc) + 1);
	}
	return InvalidAttrNumber;
}

/* The parts of the table's key or an index's that a view or a tenant gives one value. */
static Bitmapset *
fixed_parts(const RemoteTable *table, const Layout *layout)
{
	const RowFilter *view = table->view_filter;
	PartFacts facts = {0};

	if (view)
		facts = part_facts_of_condition(
			condition_of_clauses(make_ands_implicit(view->condition),
								 (ClauseScope){FILTER_VARNO, view->fields, layout}));
	return table->tenant.len > 0 ? bms_add_member(facts.single, 0) : facts.single;
}

/* Raises the error unless the foreign table's columns tell its rows apart. */
void
page_order_require_key(const RemoteTable *table)
{
	const Layout *layout = table->layout;
	Bitmapset *fixed = fixed_parts(table, layout);

	if (layout->by_cell)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot page through foreign table \"%s\"", table->name),
				errdetail("It has layout \"cells\"."), errhint("Map the table by rows."));
	for (int i = 0; i < layout->key_length; i++)
	{
		if (!bms_is_member(i, fixed) &&
			attribute_of_part(table, layout->key[i]) == InvalidAttrNumber)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot page through foreign table \"%s\"", table->name),
					errdetail("It lacks the key column \"%s\".", layout->key[i]->name),
					errhint("Add the column to the foreign table."));
	}
}

/* In a key, NULL comes first whether its part ascends or descends. */
static List *
append_key(List *order, Relation relation, const RemoteTable *table, const Layout *layout,
		   bool reversed)
{
	for (int i = 0; i < layout->key_length; i++)
	{
		AttrNumber attribute = attribute_of_part(table, layout->key[i]);
		OrderItem item = {.descending = layout->key[i]->descending != reversed,
						  .nulls_first = !reversed};

		if (attribute == InvalidAttrNumber)
			continue;
		item.column = TupleDescAttr(RelationGetDescr(relation), attribute - 1);
		item.collation = item.column->attcollation;
		if (OidIsValid(item.collation) && !collation_sorts_by_bytes(item.collation))
			item.collation = C_COLLATION_OID;

		/* Only the table's own key is indispensable. */
		if (layout == table->layout || is_sortable(item.column))
			order = page_order_append(order, item);
	}
	return order;
}

static const Layout *
layout_of_index(RemoteTable *table, const char *name)
{
	List *indexes = name ? remote_table_indexes(table) : NIL;
	ListCell *lc;

	foreach(lc, indexes)
	{
		const TableIndex *index = lfirst(lc);

		if (strcmp(index->name, name) == 0)
			return index->layout;
	}
	return table->layout;
}

static bool
fixes_value(const Condition *condition)
{
	const ValueTest *test = &condition->test;

	if (test->inverted || OidIsValid(test->cast))
		return false;
	return condition->kind == CONDITION_IS_NULL ||
		   (condition->kind == CONDITION_TEST && test->kind == TEST_EQUAL &&
			(test->column_type != BPCHAROID || test->conversion->type == BPCHAROID));
}

/* Such items order nothing, but would keep a position from becoming a key range. */
static List *
without_fixed_columns(List *order, const RemoteTable *table, const Condition *filter)
{
	ListCell *conjunct;
	ListCell *lc;

	order = list_copy(order);
	foreach(conjunct, filter->children)
	{
		const Condition *condition = lfirst(conjunct);

		foreach(lc, order)
		{
			const OrderItem *item = lfirst(lc);

			if (fixes_value(condition) &&
				condition->field == list_nth(table->fields, item->column->attnum - 1))
				order = foreach_delete_current(order, lc);
		}
	}
	return order;
}

/* Breaks the order's ties in the way that the scan meets them.  The scan may be NULL. */
List *
page_order_complete(List *order, Relation relation, RemoteTable *table, const ForeignScan *scan)
{
	bool reversed = false;

	if (scan)
	{
		ScanSpec spec = scan_spec_of_plan(scan);
		const Layout *layout = layout_of_index(table, spec.index);
		const Condition *filter =
			condition_of_clauses(list_concat_copy(scan->fdw_recheck_quals, scan->scan.plan.qual),
								 (ClauseScope){(int) scan->scan.scanrelid, table->fields, layout});
		PartFacts facts = part_facts_of_condition(filter);

		facts.single = bms_join(facts.single, fixed_parts(table, layout));
		reversed = key_order_match(layout, table->fields, spec.sort, facts).reversed;
		order = append_key(without_fixed_columns(order, table, filter), relation, table, layout,
						   reversed);
	}
	return append_key(order, relation, table, table->layout, reversed);
}

/*
 * How many items the scan is in order by, if fixing their values may let the key serve the next.
 * Otherwise 0.
 */
int
page_order_group_length(List *order, const RemoteTable *table, const ForeignScan *scan)
{
	List *served = scan_spec_of_plan(scan).sort;
	const SortColumn *last = served ? llast(served) : NULL;
	ListCell *lc;

	if (last == NULL || value_order(list_nth(table->fields, last->attribute - 1),
									last->collation) == ORDER_WITH_TIES)
		return 0;
	foreach(lc, order)
	{
		if (((const OrderItem *) lfirst(lc))->column->attnum == last->attribute && lnext(order, lc))
			return foreach_current_index(lc) + 1;
	}
	return 0;
}

static const char *
name_sql(const OrderItem *item)
{
	return quote_identifier(NameStr(item->column->attname));
}

static const char *
collation_sql(const OrderItem *item)
{
	return item->collation == item->column->attcollation
			   ? ""
			   : psprintf(" COLLATE %s", generate_collation_name(item->collation));
}

/* What follows ORDER BY. */
char *
page_order_sql(List *order)
{
	StringInfoData sql;
	ListCell *lc;

	initStringInfo(&sql);
	foreach(lc, order)
	{
		const OrderItem *item = lfirst(lc);

		appendStringInfo(&sql, "%s%s%s %s NULLS %s", sql.len > 0 ? ", " : "", name_sql(item),
						 collation_sql(item), item->descending ? "DESC" : "ASC",
						 item->nulls_first ? "FIRST" : "LAST");
	}
	return sql.data;
}

static char *
operator_sql(Oid opno)
{
	HeapTuple tuple = SearchSysCacheCopy1(OPEROID, ObjectIdGetDatum(opno));
	Form_pg_operator form;

	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for operator %u", opno);
	form = (Form_pg_operator) GETSTRUCT(tuple);
	return psprintf("OPERATOR(%s.%s)", quote_identifier(get_namespace_name(form->oprnamespace)),
					NameStr(form->oprname));
}

/* Both sides have the base type, since a domain over an enum finds no operator. */
static char *
comparison_sql(const OrderItem *item, Oid opno, const char *value)
{
	const char *type = format_type_extended(getBaseType(item->column->atttypid), -1,
											FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);

	return psprintf("%s::%s%s %s %s::%s", name_sql(item), type, collation_sql(item),
					operator_sql(opno), quote_literal_cstr(value), type);
}

/* IS NULL would look into a composite value. */
static char *
null_test_sql(const OrderItem *item, bool is_null)
{
	return psprintf("%s IS %sDISTINCT FROM NULL", name_sql(item), is_null ? "NOT " : "");
}

static char *
same_value_sql(const OrderItem *item, const char *value)
{
	return value ? comparison_sql(item, operators_of(item->column)->eq_opr, value)
				 : null_test_sql(item, true);
}

static const char *
later_value_sql(const OrderItem *item, const char *value)
{
	const TypeCacheEntry *operators = operators_of(item->column);
	char *later;

	if (value == NULL)
		return item->nulls_first ? null_test_sql(item, false) : "false";
	later = comparison_sql(item, item->descending ? operators->lt_opr : operators->gt_opr, value);
	return item->nulls_first ? later : psprintf("%s OR %s", later, null_test_sql(item, true));
}

/*
 * The condition for rows after one with these values, which share the first "nshared" with it.  For
 * none, that is a > x OR (a = x AND (b > y OR ...)).  The values may be fewer than the items.
 */
char *
page_order_after_sql(List *order, List *last_row, int nshared)
{
	StringInfoData sql;

	if (last_row == NIL)
		return "true";
	initStringInfo(&sql);
	for (int i = 0; i < list_length(last_row); i++)
	{
		const OrderItem *item = list_nth(order, i);
		const char *value = list_nth(last_row, i);

		appendStringInfoString(&sql, i < nshared ? "false" : later_value_sql(item, value));
		if (i + 1 < list_length(last_row))
			appendStringInfo(&sql, " OR %s AND (", same_value_sql(item, value));
	}
	for (int i = 1; i < list_length(last_row); i++)
		appendStringInfoChar(&sql, ')');
	return sql.data;
}
