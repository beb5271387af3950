/*
 * dialect.c
 *		Parsing the SQL text in Phoenix's catalog into PostgreSQL expressions.
 *
 * Phoenix stores the text as its own parser prints it, so the grammar here is small.  Columns take
 * the types that IMPORT would give them and compare by bytes, whatever a foreign table declares.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "src/catalog/dialect.h"
#include "src/catalog/dialect_expr.h"
#include "src/catalog/dialect_lexer.h"

/* IN repeats its left side for each item, so nested ones would double at each level. */
#define MAX_EXPANDED_BYTES (1024 * 1024)

typedef struct Parser
{
	Lexer lexer;
	ParseState *pstate;
	const Layout *layout;
	const LayoutColumn *default_of; /* NULL while reading a view's statement */
	const char *index_sql;			/* NULL unless the text is an index's */
	List *fields;
	int64 expanded_bytes; /* of the whole text, and of the repeats so far */
	int guc_level;
	ErrorContextCallback error_context;
} Parser;

static Node *parse_disjunction(Parser *parser);

static void
count_bytes(Parser *parser, int64 bytes)
{
	if ((parser->expanded_bytes += bytes) > MAX_EXPANDED_BYTES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("SQL in Phoenix's catalog is too long"),
				errdetail("The limit is 1 MB, counting the left side of IN once for each item."));
}

/* Takes the closing symbol too. */
static List *
parse_list(Parser *parser, const char *closing)
{
	List *items = NIL;

	while (!lexer_accept(&parser->lexer, closing))
	{
		if (items != NIL)
			lexer_expect(&parser->lexer, ",");
		items = lappend(items, parse_disjunction(parser));
	}
	return items;
}

static const Field *
field_for_column(Parser *parser, const LayoutColumn *column)
{
	Field *field;
	ListCell *lc;

	foreach(lc, parser->fields)
	{
		if (((Field *) lfirst(lc))->column == column)
			return lfirst(lc);
	}
	field = palloc0(sizeof(Field));
	field->column = column;
	field->name = column->name;
	field->conversion = conversion_natural(&column->type, column->descending);
	field->position = list_length(parser->fields);
	if (column->default_sql && !column_is_key(column))
		field->default_value = dialect_default_value(parser->layout, column);
	parser->fields = lappend(parser->fields, field);
	return field;
}

/* What stands before a column's name may be its family or its table. */
static Node *
parse_column(Parser *parser, char *name)
{
	const Layout *layout = parser->layout;
	const char *family = layout->default_family_name;
	const LayoutColumn *column;
	const Field *field;
	bool ambiguous;
	Oid type;

	while (lexer_accept(&parser->lexer, "."))
	{
		family = name;
		name = lexer_take(&parser->lexer);
	}
	column = layout_find_column(layout, family, name, &ambiguous);
	if (column == NULL)
		column = layout_find_column(layout, NULL, name, &ambiguous);
	if (column == NULL || ambiguous || parser->default_of)
		report_unsupported_sql(name);

	field = field_for_column(parser, column);
	type = field->conversion->type;
	return (Node *) makeVar(FILTER_VARNO, (AttrNumber) (field->position + 1), type, -1,
							type_is_collatable(type) ? C_COLLATION_OID : InvalidOid, 0);
}

/* Such as DATE '2001-02-03' or X'00ff'. */
static Node *
parse_prefixed_string(Parser *parser, const char *prefix)
{
	const char *text = lexer_take(&parser->lexer);
	StoredType type;

	if (strcmp(prefix, "X") == 0)
		return dialect_typed_literal(BYTEAOID, text[0] ? psprintf("\\x%s", text) : text);
	if (!stored_type_parse(prefix, &type) ||
		(type.scalar->kind != KIND_MILLIS && type.scalar->kind != KIND_TIMESTAMP))
		report_unsupported_sql(prefix);
	return dialect_typed_literal(TIMESTAMPTZOID, text);
}

static Node *
parse_word(Parser *parser, char *word)
{
	Lexer *lexer = &parser->lexer;

	if (strcmp(word, "NULL") == 0)
		return dialect_string("");
	if (strcmp(word, "TRUE") == 0 || strcmp(word, "FALSE") == 0)
		return makeBoolConst(word[0] == 'T', false);
	if (strcmp(word, "ARRAY") == 0 && lexer_accept(lexer, "[") && !lexer_at(lexer, "]"))
		return dialect_array(parser->pstate, parse_list(parser, "]"));
	if (lexer->kind == TOKEN_STRING)
		return parse_prefixed_string(parser, word);
	if (!lexer_accept(lexer, "("))
		return parse_column(parser, word);
	if (parser->index_sql)
		return dialect_server_function(parser->pstate, word, parse_list(parser, ")"));
	return dialect_function(parser->pstate, word, parse_list(parser, ")"));
}

static Node *
parse_term(Parser *parser)
{
	TokenKind kind = parser->lexer.kind;
	char *text = lexer_take(&parser->lexer);
	Node *inner;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (kind == TOKEN_WORD)
		return parse_word(parser, text);
	if (kind == TOKEN_QUOTED_NAME)
		return parse_column(parser, text);
	if (kind == TOKEN_STRING)
		return dialect_string(text);
	if (kind == TOKEN_NUMBER)
		return dialect_number(text);
	if (strcmp(text, "-") == 0)
		return dialect_operator(parser->pstate, "-", dialect_number("0"), parse_term(parser));
	if (strcmp(text, "(") != 0)
		report_unsupported_sql(text);
	inner = parse_disjunction(parser);
	if (lexer_at(&parser->lexer, ","))
		report_unsupported_sql("(..., ...)");
	lexer_expect(&parser->lexer, ")");
	return inner;
}

static Node *
parse_product(Parser *parser)
{
	Lexer *lexer = &parser->lexer;
	Node *result = parse_term(parser);

	while (lexer_at(lexer, "*") || lexer_at(lexer, "/") || lexer_at(lexer, "%"))
	{
		const char *name = lexer_take(lexer);

		result = dialect_operator(parser->pstate, name, result, parse_term(parser));
	}
	return result;
}

/* We run || on constants only, since Phoenix skips a NULL where PostgreSQL yields one. */
static Node *
parse_sum(Parser *parser)
{
	Lexer *lexer = &parser->lexer;
	Node *result = parse_product(parser);

	while (lexer_at(lexer, "+") || lexer_at(lexer, "-") ||
		   ((parser->default_of || parser->index_sql) && lexer_at(lexer, "||")))
	{
		const char *name = lexer_take(lexer);

		result = dialect_operator(parser->pstate, name, result, parse_product(parser));
	}
	return result;
}

/* Phoenix ignores a NULL in the list, even under NOT. */
static Node *
parse_in_list(Parser *parser, Node *value, int64 value_bytes)
{
	List *alternatives = list_make1(makeBoolConst(false, false));
	List *items;
	ListCell *lc;

	lexer_expect(&parser->lexer, "(");
	items = parse_list(parser, ")");
	count_bytes(parser, value_bytes * list_length(items));
	foreach(lc, items)
	{
		CHECK_FOR_INTERRUPTS();
		if (!IsA(lfirst(lc), Const) || !((Const *) lfirst(lc))->constisnull)
			alternatives = lappend(
				alternatives, dialect_operator(parser->pstate, "=", copyObject(value), lfirst(lc)));
	}
	return (Node *) make_orclause(alternatives);
}

static Node *
parse_null_test(Parser *parser, Node *value)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) value;
	test->nulltesttype = lexer_accept(&parser->lexer, "NOT") ? IS_NOT_NULL : IS_NULL;
	test->location = -1;
	lexer_expect(&parser->lexer, "NULL");
	return (Node *) test;
}

static Node *
negate(Parser *parser, Node *condition)
{
	return (Node *) make_notclause((Expr *) coerce_to_boolean(parser->pstate, condition, "NOT"));
}

static Node *
parse_comparison(Parser *parser)
{
	static const char *const operators[] = {"=", "<>", "<", "<=", ">", ">="};
	Lexer *lexer = &parser->lexer;
	const char *start = lexer->rest;
	int64 first_token = (int64) strlen(lexer->text);
	int64 expanded = parser->expanded_bytes;
	int64 left_bytes;
	Node *left;
	Node *result;
	bool negated;

	check_stack_depth();
	if (lexer_accept(lexer, "NOT"))
		return negate(parser, parse_comparison(parser));
	left = parse_sum(parser);
	left_bytes = first_token + (lexer->rest - start) + (parser->expanded_bytes - expanded);
	for (int i = 0; i < lengthof(operators); i++)
	{
		if (lexer_accept(lexer, operators[i]))
			return dialect_operator(parser->pstate, operators[i], left, parse_sum(parser));
	}
	if (lexer_accept(lexer, "!="))
		return dialect_operator(parser->pstate, "<>", left, parse_sum(parser));
	if (lexer_accept(lexer, "IS"))
		return parse_null_test(parser, left);

	negated = lexer_accept(lexer, "NOT");
	if (lexer_accept(lexer, "IN"))
		result = parse_in_list(parser, left, left_bytes);
	else if (lexer_accept(lexer, "LIKE"))
		result = dialect_like(parser->pstate, left, parse_sum(parser));
	else if (negated || lexer_at(lexer, "ILIKE"))
		report_unsupported_sql(lexer->text);
	else
		result = left;
	return negated ? negate(parser, result) : result;
}

static Node *
parse_connected(Parser *parser, BoolExprType type, Node *(*parse_operand)(Parser *) )
{
	const char *keyword = type == AND_EXPR ? "AND" : "OR";
	List *operands = list_make1(parse_operand(parser));
	ListCell *lc;

	while (lexer_accept(&parser->lexer, keyword))
		operands = lappend(operands, parse_operand(parser));
	if (list_length(operands) == 1)
		return linitial(operands);
	foreach(lc, operands)
		lfirst(lc) = coerce_to_boolean(parser->pstate, lfirst(lc), keyword);
	return (Node *) makeBoolExpr(type, operands, -1);
}

static Node *
parse_conjunction(Parser *parser)
{
	return parse_connected(parser, AND_EXPR, parse_comparison);
}

static Node *
parse_disjunction(Parser *parser)
{
	return parse_connected(parser, OR_EXPR, parse_conjunction);
}

static void
parsing_context(void *argument)
{
	const Parser *parser = argument;

	if (parser->default_of)
		errcontext("column \"%s\" of Phoenix table \"%s\", which has DEFAULT %s",
				   parser->default_of->name, parser->layout->full_name,
				   parser->default_of->default_sql + (parser->default_of->default_sql[0] == ' '));
	else if (parser->index_sql == NULL)
		errcontext("Phoenix view \"%s\", which is %s", parser->layout->full_name,
				   parser->layout->view_sql);
}

static void
parser_begin(Parser *parser, const char *sql)
{
	count_bytes(parser, (int64) strlen(sql));
	parser->pstate = make_parsestate(NULL);
	parser->error_context = (ErrorContextCallback){error_context_stack, parsing_context, parser};
	error_context_stack = &parser->error_context;

	/* Phoenix reads times as UTC. */
	parser->guc_level = NewGUCNestLevel();
	set_config_option("timezone", "UTC", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	lexer_start(&parser->lexer, sql);
}

static void
parser_end(Parser *parser)
{
	AtEOXact_GUC(true, parser->guc_level);
	error_context_stack = parser->error_context.previous;
}

/* Parses the rest of the text, and makes it ready to run. */
static Expr *
parse_as_type(Parser *parser, Oid type)
{
	Node *value = parse_disjunction(parser);

	if (parser->lexer.kind != TOKEN_END)
		report_unsupported_sql(parser->lexer.text);
	value = dialect_cast(parser->pstate, value, type);
	assign_expr_collations(parser->pstate, value);
	return expression_planner((Expr *) value);
}

/* NULL if the layout shows all the rows of its HBase table. */
RowFilter *
dialect_view_filter(const Layout *layout)
{
	RowFilter *filter = NULL;
	Parser parser;

	if (layout->view_sql == NULL)
		return NULL;
	parser = (Parser){.layout = layout};
	parser_begin(&parser, layout->view_sql);
	while (parser.lexer.kind != TOKEN_END && !lexer_at(&parser.lexer, "WHERE"))
		lexer_take(&parser.lexer);
	if (lexer_accept(&parser.lexer, "WHERE"))
	{
		filter = palloc(sizeof(RowFilter));
		filter->condition = parse_as_type(&parser, BOOLOID);
		filter->fields = parser.fields;
	}
	parser_end(&parser);
	return filter;
}

/*
 * An index's expression or condition, in the shape of its text.  It is for translating, and cannot
 * be run.  A Var's attribute number counts in *fields.
 */
Node *
dialect_index_tree(const Layout *layout, const char *sql, List **fields)
{
	Parser parser = {.layout = layout, .index_sql = sql};
	Node *tree;

	parser_begin(&parser, sql);
	tree = parse_disjunction(&parser);
	if (parser.lexer.kind != TOKEN_END)
		report_unsupported_sql(parser.lexer.text);
	parser_end(&parser);
	*fields = parser.fields;
	return tree;
}

/* The column's DEFAULT as it would be stored. */
Bytes
dialect_default_value(const Layout *layout, const LayoutColumn *column)
{
	StoredType type = column->type;
	Conversion *conversion;
	StringInfoData stored;
	const Const *value;
	Parser parser;

	/* Phoenix does not fit a DEFAULT to a DECIMAL's precision and scale. */
	if (type.scalar->kind == KIND_DECIMAL)
		type.length = type.scale = 0;
	conversion = conversion_natural(&type, column->descending);

	initStringInfo(&stored);
	parser = (Parser){.layout = layout, .default_of = column};
	parser_begin(&parser, column->default_sql);
	value = (const Const *) parse_as_type(&parser, conversion->type);
	if (!IsA(value, Const))
		report_unsupported_sql(column->default_sql);
	if (!value->constisnull)
		value_encode(conversion, value->constvalue, &stored);
	parser_end(&parser);
	return bytes_copy(bytes_of_buffer(&stored));
}
