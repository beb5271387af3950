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

#include "src/encode/ordinal.h"
#include "src/encode/row_key.h"
#include "src/pushdown/key_box.h"

typedef struct Walk
{
	const Layout *layout;
	int depth;
	BoxVisitor visitor;
	void *argument;
	Bytes *pinned;
	bool exact;
	bool ended;
} Walk;

static void walk_set(Walk *walk, const KeySet *set, int position);

static void
visit(Walk *walk, KeyBox box)
{
	box.pinned = walk->pinned;
	walk->ended = walk->ended || !walk->visitor(&box, walk->argument);
}

/* Many cuts divide the values that a part can hold alike.  This names one such place by a value. */
static Bound
bound_of_cut(const Layout *layout, const LayoutColumn *part, Bytes cut)
{
	int width = stored_width(&part->type);
	int end;

	if (width > cut.len)
		return (Bound){bytes_padded(cut, width, 0)};
	if (width > 0)
		end = width;
	else if (key_part_is_last(layout, part) && !part->descending)
		end = cut.len - (cut.data[cut.len - 1] == 0);
	else
		end = bytes_find(cut, 0, 0); /* no value can hold its own separator */
	return (Bound){bytes_slice(cut, 0, end), end < cut.len};
}

static void
walk_value(Walk *walk, int position, Bytes value, const KeySet *rest)
{
	walk->pinned[position] = value;
	walk_set(walk, rest, position + 1);
}

/* A row key is never empty, and Phoenix enforces NOT NULL on the rows that it writes. */
static bool
is_never_null(const Layout *layout, int position)
{
	const LayoutColumn *part = layout->key[position];

	return position == 0 && (stored_width(&part->type) > 0 || layout->key_length == 1 ||
							 (part->not_null && layout_has_empty_cell(layout)));
}

/* A NULL that has no separator to stand for it is the end of the key. */
static void
walk_null(Walk *walk, int position, const KeySet *rest)
{
	const Layout *layout = walk->layout;

	if (stored_width(&layout->key[position]->type) == 0)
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
usual_spelling(const LayoutColumn *part, Bound low, Bound high)
{
	const ScalarType *type = part->type.scalar;
	StringInfoData spelling;
	int64 first;
	int64 last;

	if (part->type.is_array || !kind_has_ordinal(type->kind) || low.above ||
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
	initStringInfo(&spelling);
	ordinal_encode(type, first, &spelling);
	return bytes_copy(bytes_of_buffer(&spelling));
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
				   !(low.open && high.open && is_never_null(walk->layout, position));
	usual = rest == &all_keys ? NO_BYTES : usual_spelling(part, low, high);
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
	for (int i = 0; i < set->nsteps && !walk->ended; i++)
	{
		const KeyStep *step = &set->steps[i];
		const LayoutColumn *part = layout->key[position];
		Bytes from = i == 0 ? ABOVE_NULL : step->from;
		Bound high = {.open = true};
		Bound low;

		if (step->rest == &no_keys)
			continue;
		if (i == 0 && !is_never_null(layout, position))
			walk_null(walk, position, step->rest);
		low = bound_of_cut(layout, part, from);
		low.open = bytes_equal(from, ABOVE_NULL);
		if (i + 1 < set->nsteps)
			high = bound_of_cut(layout, part, step[1].from);
		walk_span(walk, position, low, high, step->rest);
	}
}

/* Uses at most "depth" parts.  Returns whether the boxes visited hold no key outside the set. */
bool
key_set_visit_boxes(const KeySet *set, const Layout *layout, int depth, BoxVisitor visitor,
					void *argument)
{
	Walk walk = {layout, depth, visitor, argument, palloc(layout->key_length * sizeof(Bytes)),
				 true};

	walk_set(&walk, set, 0);
	pfree(walk.pinned);
	return walk.exact;
}
