/*
 * expression.c
 *		Expressions for Phoenix's server to evaluate.
 *
 * The server checks no types.  The caller must give each node the operands that Phoenix's own
 * compiler would.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/phoenix/expression.h"
#include "src/phoenix/writable.h"

#define NODE_KEY_COLUMN 1
#define NODE_CELL_COLUMN 2
#define NODE_LITERAL 3
#define NODE_COERCE 19
#define NODE_COMPARISON 23
#define NODE_NOT 29
#define NODE_IN_LIST 31
#define NODE_NULL_TEST 32
#define NODE_PACKED_COLUMN 144

#define ORDER_DESC 1
#define ORDER_ASC 2
#define ALWAYS_THE_SAME 4 /* shares a number with a literal's order */

#define COLUMN_IS_NULLABLE 1
#define COLUMN_HAS_SCALE 2
#define COLUMN_HAS_LENGTH 4

#define PART_IS_FIXED 1
#define PART_HAS_SEPARATOR 2

#define NO_LENGTH (-1)

#define PACKED_STORAGE_SCHEME 2
#define NUMBER_OF_SLOT_ZERO 10

static StringInfo
begin_node(int number)
{
	StringInfo out = makeStringInfo();

	append_vint(out, number);
	return out;
}

static Bytes *
end_node(StringInfo out)
{
	Bytes *node = palloc(sizeof(Bytes));

	*node = bytes_copy(bytes_of_buffer(out));
	pfree(out->data);
	pfree(out);
	return node;
}

static void
append_operands(StringInfo out, List *operands)
{
	ListCell *lc;

	append_vint(out, list_length(operands));
	foreach(lc, operands)
		append_bytes(out, *(Bytes *) lfirst(lc));
}

static StringInfo
begin_column(int number, const LayoutColumn *column)
{
	const StoredType *type = &column->type;
	bool has_scale = type->length > 0 && type->scalar->kind == KIND_DECIMAL;
	StringInfo out = begin_node(number);

	append_vint(out, phoenix_type_number(type) << 3 | (column->not_null ? 0 : COLUMN_IS_NULLABLE) |
						 (has_scale ? COLUMN_HAS_SCALE : 0) |
						 (type->length > 0 ? COLUMN_HAS_LENGTH : 0));
	if (has_scale)
		append_vint(out, type->scale);
	if (type->length > 0)
		append_vint(out, type->length);
	append_vint(out, column->descending ? ORDER_DESC : ORDER_ASC);
	return out;
}

/* The way to a key part: a positive step skips bytes, and a negative one separators. */
static void
append_path(StringInfo out, const Layout *layout, const LayoutColumn *part)
{
	List *steps = layout->salt_buckets > 0 ? list_make1_int(salt_width(layout)) : NIL;
	int flags = 0;
	ListCell *lc;

	for (int i = 0; i < part->key_position; i++)
	{
		int width = stored_width(&layout->key[i]->type);
		int step = width > 0 ? width : -1;

		if (steps != NIL && (llast_int(steps) > 0) == (step > 0))
			llast_int(steps) += step;
		else
			steps = lappend_int(steps, step);
	}
	if (stored_width(&part->type) > 0)
		flags = PART_IS_FIXED;
	else if (!key_part_is_last(layout, part))
		flags = PART_HAS_SEPARATOR;
	append_vint(out, list_length(steps) << 2 | flags);
	foreach(lc, steps)
		append_vint(out, lfirst_int(lc));
}

static Bytes *
stored_column(const Layout *layout, const LayoutColumn *column)
{
	bool packed = column->packed_slot != NOT_PACKED;
	StringInfo out;

	if (column_is_key(column))
	{
		out = begin_column(NODE_KEY_COLUMN, column);
		append_path(out, layout, column);
		return end_node(out);
	}
	out = begin_column(packed ? NODE_PACKED_COLUMN : NODE_CELL_COLUMN, column);
	append_counted(out, column->family);
	append_counted(out, column->qualifier);
	if (packed)
	{
		append_vint(out, NUMBER_OF_SLOT_ZERO + column->packed_slot);
		append_vint(out, -layout->encoding_scheme);
		append_vint(out, PACKED_STORAGE_SCHEME);
	}
	return end_node(out);
}

/* The default is as stored, and empty if there is none. */
Bytes *
expression_column_or_default(const Layout *layout, const LayoutColumn *column, Bytes default_value)
{
	if (default_value.len == 0)
		return stored_column(layout, column);
	return expression_operation(
		OPERATION_DEFAULT,
		list_make2(stored_column(layout, column),
				   expression_literal(&column->type, column->descending, default_value)));
}

/* The same as a VARBINARY, with its bytes in ascending form. */
Bytes *
expression_raw_column(const Layout *layout, const LayoutColumn *column, Bytes default_value)
{
	int width = column_is_key(column) ? stored_width(&column->type) : 0;
	LayoutColumn raw = *column;
	Bytes *value;

	raw.type = stored_type_named(width > 0 ? psprintf("BINARY(%d)", width) : "VARBINARY");
	raw.not_null = false;
	value = expression_column_or_default(layout, &raw, default_value);
	return width > 0 || column->descending ? expression_coerce(value, "VARBINARY") : value;
}

/* No bytes make a NULL. */
Bytes *
expression_literal(const StoredType *type, bool descending, Bytes stored)
{
	StringInfo out = begin_node(NODE_LITERAL);

	append_vint(out, stored.len + 1);
	append_bytes(out, stored);
	append_vint(out, ALWAYS_THE_SAME | (descending ? ORDER_DESC : ORDER_ASC));
	append_vint(out, phoenix_type_number(type));
	return end_node(out);
}

Bytes *
expression_typed_literal(const char *type_name, Bytes stored)
{
	StoredType type = stored_type_named(type_name);

	return expression_literal(&type, false, stored);
}

Bytes *
expression_integer(int value)
{
	return expression_typed_literal("INTEGER", phoenix_integer(value));
}

/* To the ascending form of a type. */
Bytes *
expression_coerce(const Bytes *operand, const char *type_name)
{
	StoredType type = stored_type_named(type_name);
	StringInfo out = begin_node(NODE_COERCE);

	append_bytes(out, *operand);
	append_vint(out, phoenix_type_number(&type));
	append_vint(out, ORDER_ASC);
	append_vint(out, NO_LENGTH);
	return end_node(out);
}

/* The values are Bytes *, and are matched byte for byte. */
Bytes *
expression_in_list(const Bytes *operand, List *values)
{
	StringInfo out = begin_node(NODE_IN_LIST);
	int total = 0;
	ListCell *lc;

	append_bytes(out, *operand);
	appendStringInfoChar(out, '\0'); /* no longer used */
	append_vint(out, NO_LENGTH);
	foreach(lc, values)
		total += ((const Bytes *) lfirst(lc))->len;
	append_vint(out, total);
	foreach(lc, values)
		append_bytes(out, *(const Bytes *) lfirst(lc));
	append_vint(out, list_length(values));
	foreach(lc, values)
		append_vint(out, ((const Bytes *) lfirst(lc))->len);
	return end_node(out);
}

Bytes *
expression_operation(Operation operation, List *operands)
{
	StringInfo out = begin_node(operation);

	append_operands(out, operands);
	return end_node(out);
}

Bytes *
expression_comparison(Comparison comparison, Bytes *left, Bytes *right)
{
	StringInfo out = begin_node(NODE_COMPARISON);

	append_vint(out, comparison);
	append_operands(out, list_make2(left, right));
	return end_node(out);
}

Bytes *
expression_not(const Bytes *operand)
{
	StringInfo out = begin_node(NODE_NOT);

	append_bytes(out, *operand);
	return end_node(out);
}

Bytes *
expression_null_test(const Bytes *operand, bool negated)
{
	StringInfo out = begin_node(NODE_NULL_TEST);

	append_bytes(out, *operand);
	appendStringInfoChar(out, negated ? '\1' : '\0');
	return end_node(out);
}
