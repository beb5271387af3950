/*
 * key_box.c
 *		Covering a set of keys with pieces that each lie together in HBase.  Builds without the
 *		server.
 *
 * A later part narrows the keys only under a single value of each part before it.  Elsewhere its
 * conditions are dropped, and the boxes hold more than the set.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "src/encode/ordinal.h"
#include "src/encode/row_key.h"
#include "src/pushdown/key_box.h"

#define STEP_COST_BYTES 4

typedef struct Walk
{
	const Layout *layout;
	int depth;
	BoxVisitor visitor;
	void *argument;
	Bytes *pinned;
	bool exact;
	int64 room;				 /* for the ranges, in bytes; the walk ends when there is none */
	StringInfoData *scratch; /* three for each part: its bounds, and its usual spelling */
} Walk;

static void walk_set(Walk *walk, const KeySet *set, int position);

/* Whether the box is one key, in the few spellings that trailing NULLs allow. */
bool
key_box_is_whole_keys(const Layout *layout, const KeyBox *box)
{
	return box->npinned == layout->key_length &&
		   (!layout->keys_may_go_on || box->pinned[box->npinned - 1].len == 0);
}

static void
visit(Walk *walk, KeyBox box)
{
	int64 bytes = RANGE_OVERHEAD_BYTES + box.low.value.len + box.high.value.len;

	box.pinned = walk->pinned;
	if (walk->visitor)
	{
		walk->visitor(&box, walk->argument);
		return;
	}
	for (int i = 0; i < box.npinned; i++)
		bytes += 2 * box.pinned[i].len;
	walk->room -=
		bytes *
		(key_box_is_whole_keys(walk->layout, &box) ? 1 : Max(walk->layout->salt_buckets, 1));
}

static StringInfo
scratch_for(Walk *walk, int position, int purpose)
{
	StringInfo buffer = &walk->scratch[3 * position + purpose];

	if (buffer->data == NULL)
		initStringInfo(buffer);
	resetStringInfo(buffer);
	return buffer;
}

/* Many cuts divide the values that a part can hold alike.  This names one such place by a value. */
static Bound
bound_of_cut(Walk *walk, int position, Bytes cut, bool is_high)
{
	const Layout *layout = walk->layout;
	const LayoutColumn *part = layout->key[position];
	int width = stored_width(&part->type);
	int end;

	if (width > cut.len)
	{
		StringInfo padded = scratch_for(walk, position, is_high);

		append_bytes(padded, cut);
		while (padded->len < width)
			appendStringInfoCharMacro(padded, '\0');
		return (Bound){bytes_of_buffer(padded)};
	}
	if (width > 0)
		end = width;
	else if (layout->is_delimited || part->type.scalar->escapes_zeros ||
			 (key_part_is_last(layout, part) && !part->descending))
		end = cut.len - (cut.data[cut.len - 1] == 0);
	else
		end = bytes_find(cut, 0, 0); /* no value can hold its own separator */
	return (Bound){bytes_slice(cut, 0, end), end < cut.len};
}

static void
walk_value(Walk *walk, int position, Bytes value, const KeySet *rest)
{
	const LayoutColumn *part = walk->layout->key[position];

	walk->pinned[position] = value;
	if (key_part_is_last(walk->layout, part) ||
		!key_part_holds_separator(walk->layout, part, value))
		walk_set(walk, rest, position + 1);
}

/* A NULL that has no separator to stand for it is the end of the key. */
static void
walk_null(Walk *walk, int position, const KeySet *rest)
{
	const Layout *layout = walk->layout;

	if (!key_part_has_no_null(layout->key[position]))
	{
		walk_value(walk, position, NO_BYTES, rest);
		return;
	}
	while (rest->nsteps > 0)
		rest = key_set_rest(rest, NO_BYTES);
	for (int i = position; i < layout->key_length; i++)
		walk->pinned[i] = NO_BYTES;
	if (rest == &all_keys)
		visit(walk, (KeyBox){.npinned = layout->key_length});
}

/*
 * One value in PostgreSQL can be several in Phoenix: the nanoseconds that round to a microsecond,
 * the two zeros, the NaNs, or the bytes that mean true.  If that is all a span holds, this returns
 * the spelling that nearly all rows have, under which later parts can narrow.
 */
static Bytes
usual_spelling(Walk *walk, int position, Bound low, Bound high)
{
	const LayoutColumn *part = walk->layout->key[position];
	const ScalarType *type = part->type.scalar;
	StringInfo spelling;
	int64 first;
	int64 last;

	if (part->type.is_array || !kind_has_ordinal(type->kind) || type->is_plain || low.above ||
		!ordinal_decode(type, low.value, false, &first))
		return NO_BYTES;
	if (high.open || !high.above || !ordinal_decode(type, high.value, false, &last))
		last = PG_INT64_MAX;

	if (type->kind == KIND_FLOAT && isnan(float_of_ordinal(type, first)) &&
		first <= ordinal_of_float(type, NAN))
		first = ordinal_of_float(type, NAN);
	else if (type->kind == KIND_FLOAT && first == -1 && last == 0)
		first = 0;
	else if (type->kind == KIND_BOOLEAN ? first != 1 || low.value.data[0] != 1 : first != last)
		return NO_BYTES;
	spelling = scratch_for(walk, position, 2);
	ordinal_encode(type, first, spelling);
	return bytes_of_buffer(spelling);
}

static void
walk_span(Walk *walk, int position, Bound low, Bound high, const KeySet *rest)
{
	const LayoutColumn *part = walk->layout->key[position];
	int order = high.open ? -1 : bytes_compare(low.value, high.value);
	KeyBox box = {.npinned = position, .has_span = true, .low = low, .high = high};
	Bytes usual;

	if (order > 0 || (order == 0 && (low.above || !high.above)))
		return;
	if (order == 0)
	{
		walk_value(walk, position, low.value, rest);
		return;
	}

	walk->exact = walk->exact && rest == &all_keys && key_part_is_ordered(walk->layout, part);
	box.has_span = key_part_is_ordered(walk->layout, part) &&
				   !(low.open && high.open && key_part_is_never_null(walk->layout, position));
	usual = rest == &all_keys ? NO_BYTES : usual_spelling(walk, position, low, high);
	if (usual.len == 0)
	{
		visit(walk, box);
		return;
	}

	walk_value(walk, position, usual, rest);
	box.is_fringe = true;
	box.high = (Bound){usual};
	if (part->type.scalar->kind == KIND_FLOAT && !high.open && bytes_equal(usual, high.value))
		walk_value(walk, position, low.value, rest); /* the other zero */
	else
		visit(walk, box);
	box.low = (Bound){usual, true};
	box.high = high;
	visit(walk, box);
}

static void
walk_set(Walk *walk, const KeySet *set, int position)
{
	const Layout *layout = walk->layout;

	if (set == &no_keys)
		return;
	if (set->part > position || position == walk->depth)
	{
		walk->exact = walk->exact && set == &all_keys;
		visit(walk, (KeyBox){.npinned = position});
		return;
	}
	for (int i = 0; i < set->nsteps && walk->room >= 0; i++)
	{
		const KeyStep *step = &set->steps[i];
		Bytes from = i == 0 ? ABOVE_NULL : step->from;
		Bound high = {.open = true};
		Bound low;

		CHECK_FOR_INTERRUPTS();

		/* A product can be huge even if it leads to no box. */
		walk->room -= STEP_COST_BYTES;
		if (step->rest == &no_keys)
			continue;
		if (i == 0 && !key_part_is_never_null(layout, position))
			walk_null(walk, position, step->rest);
		low = bound_of_cut(walk, position, from, false);
		low.open = bytes_equal(from, ABOVE_NULL);
		if (i + 1 < set->nsteps)
			high = bound_of_cut(walk, position, step[1].from, true);
		walk_span(walk, position, low, high, step->rest);
	}
}

static void
run_walk(Walk *walk, const KeySet *set)
{
	walk->exact = true;
	walk->pinned = palloc(walk->layout->key_length * sizeof(Bytes));
	walk->scratch = palloc0(3 * walk->layout->key_length * sizeof(StringInfoData));
	walk_set(walk, set, 0);
}

/* Uses at most "depth" parts.  Returns whether the boxes hold no key outside the set. */
bool
key_set_visit_boxes(const KeySet *set, const Layout *layout, int depth, BoxVisitor visitor,
					void *argument)
{
	Walk walk = {layout, depth, visitor, argument, .room = PG_INT64_MAX};

	run_walk(&walk, set);
	return walk.exact;
}

/*
 * Whether the ranges for such a visit would fit in "room" bytes.  It takes time in step with that.
 */
bool
key_set_has_few_boxes(const KeySet *set, const Layout *layout, int depth, int64 room)
{
	Walk walk = {layout, depth, .room = room};

	run_walk(&walk, set);
	return walk.room >= 0;
}
