/*
 * key_order.c
 *		When the order of stored bytes is the one that PostgreSQL asks for.
 *
 * In a key, NULL comes first whether its part ascends or descends.  A group's children cannot be
 * read in reverse, since the cells of a row always ascend.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"

#include "src/encode/index_value.h"
#include "src/encode/member_key.h"
#include "src/encode/row_key.h"
#include "src/encode/written.h"
#include "src/pushdown/key_order.h"

#define MILLISECOND_DIGITS 3

static ValueOrder
text_order(const Conversion *conversion, Oid collation)
{
	bool is_padded = conversion->stored.scalar->is_padded;
	uint8 pad = stored_pad(&conversion->stored);

	if (conversion->type != BYTEAOID &&
		(!type_is_text(conversion->type) || (conversion->type == BPCHAROID && !is_padded) ||
		 !encoding_sorts_as_utf8() || !OidIsValid(collation) ||
		 !collation_sorts_by_bytes(collation)))
		return ORDER_DIFFERS;
	if (!is_padded || pad == 0)
		return ORDER_SAME;
	return pad == ' ' ? ORDER_BUT_FOR_PADDING : ORDER_DIFFERS;
}

/* How a field's values compare, beside their bytes in ascending form; in Java's, of one sign. */
ValueOrder
value_order(const Field *field, Oid collation)
{
	const Conversion *conversion = field->conversion;
	const ScalarType *stored = conversion->stored.scalar;

	if (conversion->stored.is_array ||
		(conversion->type == TIMEOID && stored->kind != KIND_WRITTEN))
		return ORDER_DIFFERS;
	switch (stored->kind)
	{
		case KIND_BOOLEAN:
			return conversion->descending ? ORDER_DIFFERS : ORDER_SAME;
		case KIND_FLOAT:
			return stored->is_unsigned || stored->is_plain ? ORDER_DIFFERS
														   : ORDER_WITH_TIES; /* because of -0 */
		case KIND_MILLIS:
			return conversion->type == DATEOID ||
						   (conversion->typmod >= 0 && conversion->typmod < MILLISECOND_DIGITS)
					   ? ORDER_WITH_TIES
					   : ORDER_SAME;
		case KIND_TIMESTAMP:
			return ORDER_WITH_TIES;
		case KIND_TEXT:
			return text_order(conversion, collation);
		case KIND_WRITTEN:
			if (!written_sorts_by_value(conversion))
				return ORDER_DIFFERS;
			return type_is_integer(conversion->type) ? ORDER_BUT_FOR_PADDING : ORDER_SAME;
		case KIND_BIG_DECIMAL:
		case KIND_DOCUMENT:
			return ORDER_DIFFERS;
		default:
			return ORDER_SAME;
	}
}

static bool
equality_fixes_bytes(const Condition *condition)
{
	const ValueTest *test = &condition->test;

	if (test->kind != TEST_EQUAL || test->inverted)
		return false;
	if (test->conversion->stored.scalar->kind == KIND_TEXT)
		return test->conversion->stored.scalar->is_padded ||
			   (test->conversion->type != BPCHAROID && test->column_type != BPCHAROID);
	return !OidIsValid(test->cast) && (test->conversion->stored.one_spelling ||
									   value_order(condition->field, InvalidOid) == ORDER_SAME);
}

/* What the planner can expect of the keys, before the operands have values. */
PartFacts
part_facts_of_condition(const Condition *condition)
{
	PartFacts facts = {0};
	ListCell *lc;

	if (condition->part != NOT_IN_KEY)
	{
		bool is_null = condition->kind == CONDITION_IS_NULL && !condition->test.inverted;

		if (is_null || (condition->kind == CONDITION_TEST && equality_fixes_bytes(condition)))
			facts.single = bms_make_singleton(condition->part);
		if (!is_null && condition->kind != CONDITION_ALL)
			facts.not_null = bms_make_singleton(condition->part);
	}
	foreach(lc, condition->children)
	{
		PartFacts child = part_facts_of_condition(lfirst(lc));

		if (condition->kind == CONDITION_AND)
			facts.single = bms_join(facts.single, child.single);
		if (condition->kind == CONDITION_OR && foreach_current_index(lc) > 0)
			facts.not_null = bms_int_members(facts.not_null, child.not_null);
		else
			facts.not_null = bms_join(facts.not_null, child.not_null);
	}
	return facts;
}

static bool
is_one_value(const LayoutColumn *part, KeyRange range)
{
	/* Any byte but zero is true, though Phoenix writes only one. */
	if (part->type.scalar->kind == KIND_BOOLEAN && !part->type.is_array && !part->descending &&
		bytes_equal(range.start, bytes_of_string("\x01")))
		return true;
	return key_range_is_one_key(range) ||
		   (range.start.len == 0 && bytes_equal(range.stop, ABOVE_NULL));
}

PartFacts
part_facts_of_set(const KeySet *set, const Layout *layout)
{
	PartFacts facts = {0};

	for (int i = 0; i < layout->key_length; i++)
	{
		KeyRanges values = key_set_values(set, i);

		if (values.count == 0 ||
			(values.count == 1 && is_one_value(layout->key[i], values.items[0])))
			facts.single = bms_add_member(facts.single, i);
		if (!key_ranges_contain(&values, NO_BYTES))
			facts.not_null = bms_add_member(facts.not_null, i);
	}
	return facts;
}

static ValueOrder
part_order(const Layout *layout, const LayoutColumn *part, const Field *field, Oid collation)
{
	bool ends_in_doubt = part->descending && part->type.scalar->kind == KIND_BINARY &&
						 stored_width(&part->type) == 0 && !part->is_escaped &&
						 !part->type.scalar->escapes_zeros && layout->root == NULL;

	/* A separator can take a value past those that start with it.  No date starts with another. */
	if (key_part_ends_in_separator(layout, part) &&
		!bytes_equal(layout->key_separator, ABOVE_NULL) && field->conversion->type != DATEOID)
		return ORDER_DIFFERS;
	if (!key_part_is_ordered(layout, part) || ends_in_doubt ||
		(part->source && !index_part_is_exact(part)))
		return ORDER_DIFFERS;
	return value_order(field, collation);
}

/* Rows that a view's ancestors wrote lack the parts that the view adds, NOT NULL or not. */
static bool
may_be_null(const Layout *layout, int position, PartFacts facts)
{
	return !layout->is_delimited && !layout->root && !bms_is_member(position, facts.not_null) &&
		   !key_part_is_never_null(layout, position) &&
		   !(layout->key[position]->not_null && position < layout->base_key_length &&
			 layout_is_native(layout));
}

/* Where the values of a part wrap around, in a sort with NULLs at this end; or empty. */
static Bytes
place_of_split(const Layout *layout, int position, PartFacts facts, bool nulls_at_top)
{
	const ScalarType *type = layout->key[position]->type.scalar;

	if (type->is_plain && (type->kind == KIND_INTEGER || type->kind == KIND_MILLIS))
		return bytes_of_string("\x80");
	return nulls_at_top && may_be_null(layout, position, facts) ? ABOVE_NULL : NO_BYTES;
}

/*
 * How far a scan of the layout, which may be an index's, follows a list of SortColumns.  The
 * fields are the table's, by attribute number.
 */
KeyOrder
key_order_match(const Layout *layout, List *fields, List *sort, PartFacts facts)
{
	KeyOrder order = {.split_part = NOT_IN_KEY};
	bool is_first = true;
	bool has_ties = false;
	int next_part = 0;
	ListCell *lc;

	foreach(lc, sort)
	{
		const SortColumn *column = lfirst(lc);
		const Field *field = list_nth(fields, column->attribute - 1);
		int position = field ? layout_key_position(layout, field->column) : NOT_IN_KEY;
		ValueOrder agreement;
		Bytes split_at;
		bool reversed;

		if (position == NOT_IN_KEY)
			break;
		if (bms_is_member(position, facts.single))
		{
			order.nsorted++;
			continue;
		}
		while (bms_is_member(next_part, facts.single))
			next_part++;
		agreement = part_order(layout_of_part(layout, position), layout->key[position], field,
							   column->collation);
		reversed = column->descending != layout->key[position]->descending;
		if (position != next_part || has_ties || agreement == ORDER_DIFFERS ||
			(!is_first && reversed != order.reversed) || (reversed && layout->root))
			break;
		split_at = place_of_split(layout, position, facts, column->nulls_first == reversed);
		if (split_at.len > 0)
		{
			if (!is_first)
				break;
			order.split_part = position;
			order.split_at = split_at;
		}

		if (agreement == ORDER_BUT_FOR_PADDING && column->descending)
			order.padded_down = bms_add_member(order.padded_down, position);
		else if (agreement == ORDER_BUT_FOR_PADDING)
			order.padded_up = bms_add_member(order.padded_up, position);
		has_ties = agreement == ORDER_WITH_TIES;
		order.reversed = reversed;
		order.nsorted++;
		next_part++;
		is_first = false;
	}
	return order;
}

/*
 * A CHAR such as 'a' is less than 'a\t' in PostgreSQL, but its padding makes it greater in a key.
 * And negative integers that are filled with zeros come first, but in reverse.  If a row that is
 * yet to come may belong before this one, returns the length of a prefix of the key that all such
 * rows share, salt aside.  Otherwise returns -1.
 */
int
key_order_doubtful_prefix(const KeyOrder *order, const Layout *layout, Bytes key)
{
	Bytes *parts;
	Bytes rest;
	int found;

	if (order->padded_up == NULL && order->padded_down == NULL)
		return -1;
	if (layout->root)
	{
		Bytes row_key = member_place(layout, key).row_key;
		int length = key_order_doubtful_prefix(order, layout->root, row_key);

		if (length >= 0)
			return member_cut(layout, bytes_slice(row_key, 0, length)).len;
	}
	parts = palloc(layout->key_length * sizeof(Bytes));
	found = row_key_split(layout, key, parts, &rest);
	for (int i = layout->root ? layout->root->key_length : 0; i < found; i++)
	{
		bool is_down = bms_is_member(i, order->padded_down);
		Bytes text = column_flip(layout->key[i], parts[i]);
		int first_blank = -1;

		if (!is_down && !bms_is_member(i, order->padded_up))
			continue;
		if (layout->key[i]->type.scalar->kind == KIND_WRITTEN &&
			bytes_has_prefix(text, bytes_of_string("-")))
			return (int) (parts[i].data - key.data) + 1;
		for (int at = 0; at < text.len; at++)
		{
			if (text.data[at] <= ' ' && first_blank < 0)
				first_blank = at;
			if (text.data[at] < ' ' || (text.data[at] == ' ' && is_down))
				return (int) (parts[i].data - key.data) + first_blank;
		}
	}
	return -1;
}
