/*
 * page_syntax.c
 *		Reading the filter and the order of a paging session.
 *
 * The user's text is parsed on its own and never pasted into a statement.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "src/commands/page_order.h"
#include "src/commands/page_settings.h"
#include "src/commands/page_syntax.h"

static bool
is_blank(const char *text)
{
	return text == NULL || text[strspn(text, SPACES)] == '\0';
}

/* A callback for errors, whose position is in this text, and not in the client's statement. */
void
page_point_into_text(void *text)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(text);
	}
}

/* This grammar takes what may follow the word SELECT, with no semicolon. */
static SelectStmt *
parse_clauses(const char *text)
{
	return castNode(SelectStmt,
					linitial_node(RawStmt, raw_parser(text, RAW_PARSE_PLPGSQL_EXPR))->stmt);
}

/* A select list may also hold "*" and give names. */
static bool
is_bare_expression(const ResTarget *target)
{
	return target->name == NULL &&
		   !(IsA(target->val, ColumnRef) &&
			 IsA(linitial(((const ColumnRef *) target->val)->fields), A_Star));
}

static Node *
parse_expression(const char *text)
{
	SelectStmt *clauses = parse_clauses(text);
	SelectStmt *bare = makeNode(SelectStmt);

	bare->targetList = clauses->targetList;
	if (!equal(clauses, bare) || list_length(bare->targetList) != 1 ||
		!is_bare_expression(linitial(bare->targetList)))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("the filter of a paging session must be one expression"),
				errhint("Write what would follow WHERE, and no other clause."));
	return linitial_node(ResTarget, bare->targetList)->val;
}

/* The filter as PostgreSQL writes it, with qualified names and exact constants. */
char *
page_read_filter(Relation relation, const char *text)
{
	ErrorContextCallback context = {error_context_stack, page_point_into_text, (void *) text};
	ParseState *state = make_parsestate(NULL);
	Node *filter;
	char *sql;
	int level;

	if (is_blank(text))
		return "true";
	error_context_stack = &context;
	state->p_sourcetext = text;
	addNSItemToQuery(
		state, addRangeTableEntryForRelation(state, relation, AccessShareLock, NULL, false, true),
		false, true, true);
	filter = transformWhereClause(state, parse_expression(text), EXPR_KIND_WHERE, "WHERE");
	assign_expr_collations(state, filter);
	error_context_stack = context.previous;

	level = page_settings_write_exactly();
	sql = deparse_expression(
		filter, deparse_context_for(PAGED_TABLE_ALIAS, RelationGetRelid(relation)), true, false);
	page_settings_restore(level);
	return sql;
}

static void
refuse_order(void)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("the order of a paging session must be a list of columns"),
			errhint("Each may be followed by COLLATE, ASC or DESC, and NULLS FIRST or LAST."));
}

static Form_pg_attribute
find_column(Relation relation, const Node *node)
{
	const ColumnRef *reference = (const ColumnRef *) node;
	const char *name;
	int attribute;

	if (!IsA(node, ColumnRef) || list_length(reference->fields) != 1 ||
		!IsA(linitial(reference->fields), String))
		refuse_order();
	name = strVal(linitial(reference->fields));
	if ((attribute = attnameAttNum(relation, name, false)) == InvalidAttrNumber)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of foreign table \"%s\" does not exist", name,
					   RelationGetRelationName(relation)));
	return TupleDescAttr(RelationGetDescr(relation), attribute - 1);
}

static OrderItem
read_order_item(Relation relation, const SortBy *sort)
{
	const CollateClause *collate =
		IsA(sort->node, CollateClause) ? (const CollateClause *) sort->node : NULL;
	OrderItem item = {find_column(relation, collate ? collate->arg : sort->node)};

	if (sort->sortby_dir == SORTBY_USING)
		refuse_order();
	if (collate && !OidIsValid(item.column->attcollation))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("collations are not supported by type %s",
					   format_type_be(item.column->atttypid)));
	item.collation =
		collate ? get_collation_oid(collate->collname, false) : item.column->attcollation;
	item.descending = sort->sortby_dir == SORTBY_DESC;
	item.nulls_first = sort->sortby_nulls == SORTBY_NULLS_DEFAULT
						   ? item.descending
						   : sort->sortby_nulls == SORTBY_NULLS_FIRST;
	return item;
}

/* A list of OrderItem. */
List *
page_read_order(Relation relation, const char *text)
{
	ErrorContextCallback context = {error_context_stack, page_point_into_text};
	SelectStmt *bare = makeNode(SelectStmt);
	SelectStmt *clauses;
	List *order = NIL;
	ListCell *lc;

	if (is_blank(text))
		return NIL;
	context.arg = psprintf("ORDER BY %s", text);
	error_context_stack = &context;
	clauses = parse_clauses(context.arg);
	error_context_stack = context.previous;

	bare->sortClause = clauses->sortClause;
	if (!equal(clauses, bare))
		refuse_order();
	foreach(lc, clauses->sortClause)
		order = page_order_append(order, read_order_item(relation, lfirst(lc)));
	return order;
}
