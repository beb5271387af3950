/*
 * key_plan.c
 *		From boxes of key values to ranges of row keys.  Builds without the server.
 */
#include "postgres.h"

#include "src/encode/member_key.h"
#include "src/encode/row_key.h"
#include "src/pushdown/key_plan.h"

/* Past this, which is about 150,000 short ranges, fewer and wider ones are read. */
#define MAX_RANGE_BYTES (16 * 1024 * 1024)

/* See add_delimited_span. */
#define MAX_SHORTER_VALUES 64

typedef struct Builder
{
	const Layout *layout;
	StringInfoData prefix; /* the box's pinned parts */
	StringInfoData scratch;
	KeyRanges salted;	/* whole keys, which know their bucket, or else the whole table */
	KeyRanges unsalted; /* ranges that are in every bucket */
	bool has_strays;	/* they hold keys outside their boxes */
} Builder;

/* Appends a value with its separator, as row_key_append_part does for stored bytes. */
static int
append_value(const Layout *layout, int position, Bytes value, int shortest, StringInfo key)
{
	const LayoutColumn *part = layout->key[position];
	Bytes stored = part->descending ? bytes_inverted(value) : value;

	shortest = row_key_append_part(layout, part, stored, shortest, key);
	if (part->descending)
		pfree((uint8 *) stored.data);
	return shortest;
}

/* Returns how short the keys can be, when all that follows the pinned values is NULL. */
static int
set_prefix(Builder *builder, const KeyBox *box)
{
	const Layout *layout = builder->layout;
	int shortest = 0;

	resetStringInfo(&builder->prefix);
	for (int i = 0; i < box->npinned; i++)
	{
		if (box->pinned[i].len == 0 && key_part_has_no_null(layout->key[i]))
			break;
		shortest = append_value(layout, i, box->pinned[i], shortest, &builder->prefix);
	}
	return shortest;
}

/* A DEFAULT on a key column can make Phoenix keep some of the separators that it usually drops. */
static void
add_whole_keys(Builder *builder, int shortest)
{
	const Layout *layout = builder->layout;

	for (int length = shortest; length <= builder->prefix.len; length++)
	{
		Bytes key = bytes_make(builder->prefix.data, length);

		resetStringInfo(&builder->scratch);
		if (layout->salt_buckets > 0)
			append_big_endian(&builder->scratch, row_key_salt(layout, key), 1);
		append_bytes(&builder->scratch, key);
		key_ranges_add_key(&builder->salted, bytes_of_buffer(&builder->scratch));
	}
}

/* Where a bound on the part after the prefix lies among row keys; empty if past them all. */
static Bytes
row_key_of_bound(Builder *builder, int position, Bound bound)
{
	const LayoutColumn *part = builder->layout->key[position];
	bool varies = stored_width(&part->type) == 0;
	StringInfo key = &builder->scratch;

	resetStringInfo(key);
	append_bytes(key, bytes_of_buffer(&builder->prefix));
	append_big_endian(key, 1, part->has_null_flag);
	append_bytes(key, bound.value);
	if (part->descending)
	{
		invert_from(key, key->len - bound.value.len);
		if (varies)
			append_bytes(key, key_part_separator(part, 0xFF));
	}
	else if (part->type.scalar->escapes_zeros && bound.above)
		append_bytes(key, key_part_separator(part, 0x00));
	else if (varies && bound.above)
	{
		/* The last part has no separator, so there a zero byte starts the longer values. */
		appendStringInfoChar(key, key_part_is_last(builder->layout, part) ? 0 : 1);
		return bytes_copy(bytes_of_buffer(key));
	}
	return bound.above == part->descending ? bytes_copy(bytes_of_buffer(key))
										   : bytes_past_prefix(bytes_of_buffer(key));
}

/*
 * Its separator can take a value past those that start with it: "ann|" comes after "anna|".  So
 * each value that the upper bound starts with gets a range of its own.
 */
static void
add_delimited_span(Builder *builder, const KeyBox *box)
{
	Bytes prefix = bytes_of_buffer(&builder->prefix);
	Bytes high = box->high.value;
	KeyRange all = {bytes_joined(prefix, box->low.value),
					box->high.open ? bytes_past_prefix(prefix) : bytes_joined(prefix, high)};
	Bytes of_low = bytes_joined(all.start, builder->layout->key_separator);

	builder->has_strays = true;
	if (box->low.above && bytes_past_prefix(of_low).len > 0)
	{
		key_ranges_add(&builder->unsalted, all.start, earlier_stop(of_low, all.stop));
		all.start = bytes_past_prefix(of_low);
	}
	key_ranges_add(&builder->unsalted, all.start, all.stop);
	for (int length = 1; length < high.len + box->high.above && !box->high.open; length++)
	{
		Bytes value = bytes_slice(high, 0, length);

		if (length == MAX_SHORTER_VALUES)
		{
			key_ranges_add_prefix(&builder->unsalted, bytes_joined(prefix, value));
			break;
		}
		if (bytes_compare(value, box->low.value) >= box->low.above)
			key_ranges_add_prefix(&builder->unsalted, bytes_joined(bytes_joined(prefix, value),
																   builder->layout->key_separator));
	}
}

static void
add_span(Builder *builder, const KeyBox *box)
{
	const LayoutColumn *part = builder->layout->key[box->npinned];
	Bytes prefix = bytes_of_buffer(&builder->prefix);
	Bound first = part->descending ? box->high : box->low;
	Bound last = part->descending ? box->low : box->high;
	Bytes start;
	Bytes stop =
		last.open ? bytes_past_prefix(prefix) : row_key_of_bound(builder, box->npinned, last);

	/* NULL sorts first in either order. */
	if (part->descending && first.open)
		start = bytes_padded(prefix, prefix.len + 1, key_part_has_no_null(part) ? 0 : 1);
	else
		start = row_key_of_bound(builder, box->npinned, first);
	if (start.len > 0)
		key_ranges_add(&builder->unsalted, start, stop);
}

static void
add_box(const KeyBox *box, void *argument)
{
	Builder *builder = argument;
	int shortest = set_prefix(builder, box);
	Bytes prefix = bytes_of_buffer(&builder->prefix);

	if (box->has_span &&
		key_part_ends_in_separator(builder->layout, builder->layout->key[box->npinned]))
		add_delimited_span(builder, box);
	else if (box->has_span)
		add_span(builder, box);
	else if (key_box_is_whole_keys(builder->layout, box))
		add_whole_keys(builder, shortest);
	else if (box->npinned == 0)
		key_ranges_add(&builder->salted, NO_BYTES, NO_BYTES);
	else
		key_ranges_add(&builder->unsalted, bytes_copy(bytes_slice(prefix, 0, shortest)),
					   bytes_past_prefix(prefix));
}

static Bytes
with_salt(int bucket, Bytes key)
{
	return bytes_joined(bytes_make(&(uint8){(uint8) bucket}, 1), key);
}

/* Puts the ranges into every bucket, joining neighbours if that would make too many. */
static void
spread_over_buckets(KeyPlan *plan, KeyRanges *ranges)
{
	int buckets = plan->layout->salt_buckets;
	int64 bytes = 0;
	int group;

	key_ranges_normalize(ranges);
	for (int i = 0; i < ranges->count; i++)
		bytes += RANGE_OVERHEAD_BYTES + ranges->items[i].start.len + ranges->items[i].stop.len;
	group = (int) (bytes * buckets / MAX_RANGE_BYTES + 1);
	plan->exact = plan->exact && group == 1;
	for (int i = 0; i < ranges->count; i += group)
	{
		Bytes start = ranges->items[i].start;
		Bytes stop = ranges->items[Min(i + group, ranges->count) - 1].stop;

		if (buckets == 0)
			key_ranges_add(&plan->ranges, start, stop);
		for (int bucket = 0; bucket < buckets; bucket++)
			key_ranges_add(&plan->ranges, with_salt(bucket, start),
						   stop.len > 0 ? with_salt(bucket, stop)
										: bytes_past_prefix(with_salt(bucket, NO_BYTES)));
	}
}

KeyPlan *
key_plan_create(const Layout *layout, const KeySet *set)
{
	KeyPlan *plan = palloc0(sizeof(KeyPlan));
	Builder builder = {layout};

	plan->layout = layout;
	plan->set = set;
	if (layout->root)
	{
		plan->of_root = key_plan_create(layout->root, set);
		plan->ranges = member_ranges(layout, &plan->of_root->ranges);
		plan->exact = plan->of_root->exact;
		return plan;
	}

	/* One part alone gives no more ranges than the query has values. */
	plan->depth = layout->key_length;
	while (plan->depth > 1 && !key_set_has_few_boxes(set, layout, plan->depth, MAX_RANGE_BYTES))
		plan->depth--;
	initStringInfo(&builder.prefix);
	initStringInfo(&builder.scratch);
	plan->exact =
		key_set_visit_boxes(set, layout, plan->depth, add_box, &builder) && !builder.has_strays;
	plan->ranges = builder.salted;
	spread_over_buckets(plan, &builder.unsalted);
	key_ranges_normalize(&plan->ranges);
	return plan;
}

/* Whether a row key is in the set.  A malformed one is, so that decoding it can complain. */
bool
key_plan_admits(const KeyPlan *plan, Bytes row_key)
{
	const Layout *layout = plan->layout;
	const KeySet *set = plan->set;
	Bytes *parts = palloc(layout->key_length * sizeof(Bytes));
	Bytes rest;
	int found = row_key_split(layout, row_key, parts, &rest);

	while (set->part < found)
	{
		Bytes stored = parts[set->part];

		set =
			key_set_rest(set, layout->key[set->part]->descending ? bytes_inverted(stored) : stored);
	}
	return set != &no_keys;
}
