/*
 * key_set.c
 *		Sets of keys, part by part.  Builds without the server.
 *
 * Sets share their subtrees, so the product of several lists takes the room of their sum.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "src/pushdown/key_set.h"

/* Room for what combining adds, beside some for each value that comes in. */
#define SPARE_STEPS 500000

const KeySet all_keys = {PG_INT32_MAX};
const KeySet no_keys = {PG_INT32_MAX};

KeyAlgebra
key_algebra_start(void)
{
	return (KeyAlgebra){.room = SPARE_STEPS, .exact = true, .last_operands = {&no_keys}};
}

static KeySet *
allocate_set(int part, int capacity)
{
	KeySet *set = palloc(offsetof(KeySet, steps) + capacity * sizeof(KeyStep));

	set->part = part;
	set->nsteps = 0;
	return set;
}

static void
add_step(KeySet *set, Bytes from, const KeySet *rest)
{
	CHECK_FOR_INTERRUPTS();
	if (set->nsteps > 0 && bytes_equal(set->steps[set->nsteps - 1].from, from))
		set->nsteps--;
	if (set->nsteps == 0 || set->steps[set->nsteps - 1].rest != rest)
		set->steps[set->nsteps++] = (KeyStep){from, rest};
}

/* A set of one step does not depend on its part. */
static const KeySet *
finish_set(KeySet *set)
{
	const KeySet *rest = set->steps[0].rest;

	if (set->nsteps > 1)
		return set;
	pfree(set);
	return rest;
}

/* The keys whose part has one of these normalized values.  The bytes are not copied. */
const KeySet *
key_set_of_values(KeyAlgebra *algebra, int part, const KeyRanges *values)
{
	KeySet *set = allocate_set(part, 2 * values->count + 1);

	add_step(set, NO_BYTES, &no_keys);
	for (int i = 0; i < values->count; i++)
	{
		add_step(set, values->items[i].start, &all_keys);
		if (values->items[i].stop.len > 0)
			add_step(set, values->items[i].stop, &no_keys);
	}
	algebra->room += set->nsteps;
	return finish_set(set);
}

/* The steps that a set has at "part", which is at or before its own. */
typedef struct StepCursor
{
	const KeySet *rest;
	const KeyStep *next;
	const KeyStep *end;
} StepCursor;

static StepCursor
start_cursor(const KeySet *set, int part)
{
	if (set->part > part)
		return (StepCursor){set, set->steps, set->steps};
	return (StepCursor){set->steps[0].rest, set->steps + 1, set->steps + set->nsteps};
}

static const KeySet *combine(KeyAlgebra *algebra, const KeySet *a, const KeySet *b, bool is_union);

static const KeySet *
merge_steps(KeyAlgebra *algebra, const KeySet *a, const KeySet *b, bool is_union)
{
	int part = Min(a->part, b->part);
	StepCursor left = start_cursor(a, part);
	StepCursor right = start_cursor(b, part);
	int capacity = (int) (1 + (left.end - left.next) + (right.end - right.next));
	Bytes from = NO_BYTES;
	KeySet *set;

	if (capacity > algebra->room)
	{
		algebra->exact = false;
		return is_union ? &all_keys : a->part == part ? a : b;
	}
	algebra->room -= capacity;
	set = allocate_set(part, capacity);
	for (;;)
	{
		int order;

		add_step(set, from, combine(algebra, left.rest, right.rest, is_union));
		if (left.next == left.end && right.next == right.end)
			return finish_set(set);
		order = left.next == left.end	  ? 1
				: right.next == right.end ? -1
										  : bytes_compare(left.next->from, right.next->from);
		from = order <= 0 ? left.next->from : right.next->from;
		if (order <= 0)
			left.rest = (left.next++)->rest;
		if (order >= 0)
			right.rest = (right.next++)->rest;
	}
}

static const KeySet *
combine(KeyAlgebra *algebra, const KeySet *a, const KeySet *b, bool is_union)
{
	const KeySet *decisive = is_union ? &all_keys : &no_keys;
	const KeySet *neutral = is_union ? &no_keys : &all_keys;

	if (a == decisive || b == neutral || a == b)
		return a;
	if (b == decisive || a == neutral)
		return b;
	if (algebra->last_operands[0] != a || algebra->last_operands[1] != b)
	{
		algebra->last_result = merge_steps(algebra, a, b, is_union);
		algebra->last_operands[0] = a;
		algebra->last_operands[1] = b;
	}
	return algebra->last_result;
}

/* A result can hold an operand that starts at a later part, but never one that was merged. */
static void
free_if_merged(KeyAlgebra *algebra, const KeySet *operand, int part, const KeySet *result)
{
	if (operand->nsteps > 0 && operand->part == part && operand != result)
	{
		algebra->room += operand->nsteps;
		pfree((KeySet *) operand);
	}
}

/* The union or intersection of sets that share nothing.  It uses them up. */
const KeySet *
key_set_fold(KeyAlgebra *algebra, const KeySet **sets, int count, bool is_union)
{
	const KeySet *a;
	const KeySet *b;
	const KeySet *result;
	int part;

	if (count <= 1)
		return count == 1 ? sets[0] : is_union ? &no_keys : &all_keys;
	a = key_set_fold(algebra, sets, count / 2, is_union);
	b = key_set_fold(algebra, sets + count / 2, count - count / 2, is_union);
	part = Min(a->part, b->part);

	algebra->last_operands[0] = &no_keys; /* which is never looked up */
	result = combine(algebra, a, b, is_union);
	free_if_merged(algebra, a, part, result);
	free_if_merged(algebra, b, part, result);
	return result;
}

/* Their intersection, or just the first set if that would take too much room. */
const KeySet *
key_set_narrow(const KeySet *set, const KeySet *by)
{
	KeyAlgebra algebra = key_algebra_start();
	const KeySet *both;

	algebra.room += set->nsteps + by->nsteps;
	both = combine(&algebra, set, by, false);
	return algebra.exact ? both : set;
}

/* What the later parts may be, when the set's own part has this value. */
const KeySet *
key_set_rest(const KeySet *set, Bytes value)
{
	int low = 0;
	int high = set->nsteps - 1;

	while (low < high)
	{
		int middle = high - (high - low) / 2;

		if (bytes_compare(set->steps[middle].from, value) <= 0)
			low = middle;
		else
			high = middle - 1;
	}
	return set->steps[low].rest;
}

static void
collect_values(const KeySet *set, int part, KeyRanges *values, int64 *room)
{
	const KeySet *previous = &no_keys;

	if (set == &no_keys || *room < 0)
		return;
	*room -= set->nsteps;
	if (set->part > part || *room < 0)
	{
		key_ranges_add(values, NO_BYTES, NO_BYTES);
		*room = -1;
	}
	for (int i = 0; i < set->nsteps && *room >= 0; i++)
	{
		const KeyStep *step = &set->steps[i];

		if (step->rest == &no_keys)
			continue;
		if (set->part == part)
			key_ranges_add(values, step->from, i + 1 < set->nsteps ? step[1].from : NO_BYTES);
		else if (step->rest != previous)
			collect_values(previous = step->rest, part, values, room);
	}
}

/*
 * The normalized values that a part has in the set's keys, or all if finding them takes too long.
 */
KeyRanges
key_set_values(const KeySet *set, int part)
{
	KeyRanges values = {0};
	int64 room = SPARE_STEPS + set->nsteps;

	collect_values(set, part, &values, &room);
	key_ranges_normalize(&values);
	return values;
}

/* The set's keys whose first part has this value.  Always exact, so it can guard a tenant. */
const KeySet *
key_set_within_first_part(const KeySet *set, Bytes value)
{
	KeySet *confined = allocate_set(0, 3);

	add_step(confined, NO_BYTES, &no_keys);
	add_step(confined, value, set->part == 0 ? key_set_rest(set, value) : set);
	add_step(confined, bytes_padded(value, value.len + 1, 0), &no_keys);
	return finish_set(confined);
}
