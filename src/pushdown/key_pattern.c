/*
 * key_pattern.c
 *		Testing the later parts of an index's key with none but HBase's own filters.
 *
 * Only a regular expression can find a part that follows one of varying width.  Each part is tested
 * alone, so the pattern may pass more keys than the set has, but never fewer.
 */
#include "postgres.h"

#include "src/pushdown/key_pattern.h"

/* The server tries each range in turn, and Java recurses for each byte of a bound. */
#define MAX_RANGES 32
#define MAX_BOUND_BYTES 64

/* Matches where the rest of the key is not less than the bound. */
static void
append_at_least(StringInfo out, Bytes bound)
{
	for (int i = 0; i < bound.len; i++)
	{
		appendStringInfoString(out, "(?:");
		if (bound.data[i] < 0xFF)
			appendStringInfo(out, "[\\x%02x-\\xff]|", bound.data[i] + 1);
		appendStringInfo(out, "\\x%02x", bound.data[i]);
	}
	for (int i = 0; i < bound.len; i++)
		appendStringInfoChar(out, ')');
}

/* Those of keys that start with this part. */
static KeyRanges
ranges_of_part(const KeyPlan *plan, int position)
{
	Layout *rest = memcpy(palloc(sizeof(Layout)), plan->layout, sizeof(Layout));
	KeyRanges values = key_set_values(plan->set, position);
	KeyAlgebra algebra = key_algebra_start();

	rest->base_key_length = rest->key_length = Min(rest->key_length - position, 2);
	rest->key = palloc(rest->key_length * sizeof(LayoutColumn *));
	for (int i = 0; i < rest->key_length; i++)
	{
		rest->key[i] = memcpy(palloc(sizeof(LayoutColumn)), plan->layout->key[position + i],
							  sizeof(LayoutColumn));
		rest->key[i]->key_position = i;
	}

	/* As a part of its own, the last would be taken to be never NULL. */
	if (rest->key_length == 1 && key_ranges_contain(&values, NO_BYTES))
		return *key_ranges_of(EVERY_KEY);
	return key_plan_create(rest, key_set_of_values(&algebra, 0, &values))->ranges;
}

/* It consumes nothing. */
static void
append_test(StringInfo out, KeyRanges ranges)
{
	if (ranges.count > MAX_RANGES)
		ranges = *key_ranges_of(key_ranges_hull(&ranges));
	appendStringInfoString(out, "(?>(?!)");
	for (int i = 0; i < ranges.count; i++)
	{
		KeyRange range = ranges.items[i];

		if (range.stop.len > MAX_BOUND_BYTES)
			range.stop = bytes_past_prefix(bytes_slice(range.stop, 0, MAX_BOUND_BYTES));
		appendStringInfoString(out, "|(?=");
		append_at_least(out, bytes_slice(range.start, 0, Min(range.start.len, MAX_BOUND_BYTES)));
		appendStringInfoChar(out, ')');
		if (range.stop.len == 0)
			continue;
		appendStringInfoString(out, "(?!");
		append_at_least(out, range.stop);
		appendStringInfoChar(out, ')');
	}
	appendStringInfoChar(out, ')');
}

/* A key drops its trailing NULLs, so it may end anywhere. */
static void
append_skip(StringInfo out, const LayoutColumn *part)
{
	if (part->has_null_flag)
		appendStringInfo(out, "(?>\\x01.{%d}|.?)", stored_width(&part->type));
	else if (!part->is_escaped)
		appendStringInfo(out, ".{%d}", stored_width(&part->type));
	else
		appendStringInfoString(out,
							   part->descending ? "(?>\\x00|[^\\xff]*+.?)" : "(?>[^\\x00]*+.?)");
}

/* The positions of the parts that the plan's ranges may leave to be tested. */
List *
key_pattern_parts(const KeyPlan *plan)
{
	List *positions = NIL;
	bool follows_span = false;

	for (int i = 0; i < plan->layout->key_length && !plan->exact; i++)
	{
		KeyRanges values = key_set_values(plan->set, i);

		if ((follows_span || i >= plan->depth) && !key_ranges_are_all(&values))
			positions = lappend_int(positions, i);
		for (int j = 0; j < values.count; j++)
			follows_span = follows_span || !(key_range_is_one_key(values.items[j]) ||
											 bytes_equal(values.items[j].stop, ABOVE_NULL));
	}
	return positions;
}

/* For the keys of a co-located index, under any of its prefixes; NULL if there is nothing to test.
 */
char *
key_pattern(const KeyPlan *plan, List *prefixes)
{
	List *positions = key_pattern_parts(plan);
	Bytes id = plan->layout->empty_qualifier;
	List *lengths = NIL;
	StringInfoData out;
	ListCell *lc;

	if (positions == NIL)
		return NULL;
	foreach(lc, prefixes)
		lengths = list_append_unique_int(lengths, ((const Bytes *) lfirst(lc))->len - id.len);
	initStringInfo(&out);
	foreach(lc, lengths)
		appendStringInfo(&out, "%s.{%d}", out.len > 0 ? "|" : "(?s)\\A(?:", lfirst_int(lc));
	appendStringInfoChar(&out, ')');
	for (int i = 0; i < id.len; i++)
		appendStringInfo(&out, "\\x%02x", id.data[i]);
	for (int i = 0; i <= llast_int(positions); i++)
	{
		if (list_member_int(positions, i))
			append_test(&out, ranges_of_part(plan, i));
		append_skip(&out, plan->layout->key[i]);
	}
	return out.data;
}
