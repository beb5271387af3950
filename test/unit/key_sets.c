/*
 * key_sets.c
 *		Random sets over small keys, judged by trying every key.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/pushdown/key_plan.h"
#include "test/unit/unit.h"

#define ROUNDS 3000
#define PARTS 3
#define VALUES 5
#define KEYS (VALUES * VALUES * VALUES)

/* In ascending order.  Only text can be NULL. */
static const Bytes texts[VALUES] = {{NULL, 0},
									{(const uint8 *) "a", 1},
									{(const uint8 *) "a\1", 2},
									{(const uint8 *) "ab", 2},
									{(const uint8 *) "b", 1}};
static const uint8 numbers[VALUES] = {0x00, 0x01, 0x80, 0xFE, 0xFF};

static Bytes
value_of(const LayoutColumn *part, int index)
{
	return stored_width(&part->type) > 0 ? bytes_make(&numbers[index], 1) : texts[index];
}

static int
value_index(int key, int part)
{
	for (int i = 0; i < part; i++)
		key /= VALUES;
	return key % VALUES;
}

static Bytes
random_cut(const LayoutColumn *part)
{
	Bytes value = value_of(part, random_below(VALUES));

	return bytes_padded(value, value.len + random_below(2), 0);
}

static const KeySet *
random_leaf(const Layout *layout, KeyAlgebra *algebra, bool *members)
{
	int position = random_below(PARTS);
	const LayoutColumn *part = layout->key[position];
	KeyRanges values = {0};

	for (int i = random_below(3); i >= 0; i--)
	{
		Bytes value = value_of(part, random_below(VALUES));

		if (random_below(3) > 0)
			key_ranges_add(&values, value, bytes_padded(value, value.len + 1, 0));
		else
			key_ranges_add(&values, random_cut(part), random_cut(part));
	}
	key_ranges_normalize(&values);
	if (random_below(4) == 0)
		values = key_ranges_complement(&values);
	for (int key = 0; key < KEYS; key++)
		members[key] = key_ranges_contain(&values, value_of(part, value_index(key, position)));
	return key_set_of_values(algebra, position, &values);
}

static const KeySet *
random_set(const Layout *layout, KeyAlgebra *algebra, int depth, bool *members)
{
	bool is_union = random_below(3) == 0;
	int count = 2 + random_below(2);
	const KeySet *sets[3];

	if (depth == 0)
		return random_leaf(layout, algebra, members);
	memset(members, !is_union, KEYS);
	for (int i = 0; i < count; i++)
	{
		bool child[KEYS];

		sets[i] = random_set(layout, algebra, random_below(depth), child);
		for (int key = 0; key < KEYS; key++)
			members[key] = is_union ? members[key] || child[key] : members[key] && child[key];
	}
	return key_set_fold(algebra, sets, count, is_union);
}

static void
check_plan(const Layout *layout, const KeyPlan *plan, const bool *members, bool set_is_exact)
{
	StringInfoData row_key;

	initStringInfo(&row_key);

	/* Key 0 may be all NULL, which is no key. */
	for (int key = 1; key < KEYS; key++)
	{
		Bytes parts[PARTS];
		bool in_ranges;
		bool admitted;

		for (int i = 0; i < PARTS; i++)
		{
			parts[i] = value_of(layout->key[i], value_index(key, i));
			if (layout->key[i]->descending)
				parts[i] = bytes_inverted(parts[i]);
		}
		row_key_build(layout, parts, 0, &row_key);
		in_ranges = key_ranges_contain(&plan->ranges, bytes_of_buffer(&row_key));
		admitted = key_plan_admits(plan, bytes_of_buffer(&row_key));

		EXPECT(members[key] ? admitted : !(admitted && set_is_exact));
		EXPECT(admitted ? in_ranges : !(in_ranges && plan->exact));
	}
}

void
test_key_sets(void)
{
	int inexact_sets = 0;
	int exact_plans = 0;

	for (int round = 0; round < ROUNDS; round++)
	{
		Layout layout = {.salt_buckets = random_below(2) * 3};
		KeyAlgebra algebra = key_algebra_start();
		bool members[KEYS];
		const KeyPlan *plan;

		for (int i = 0; i < PARTS; i++)
			add_key_part(&layout, random_below(2) ? "VARCHAR" : "TINYINT", random_below(2));
		layout.ascending_separators = random_below(4) == 0;
		layout.keys_may_go_on = stored_width(&layout.key[PARTS - 1]->type) > 0 && random_below(2);
		if (round % 4 == 0)
			algebra.room = -random_below(10);

		plan = key_plan_create(&layout, random_set(&layout, &algebra, 3, members));
		check_plan(&layout, plan, members, algebra.exact);
		inexact_sets += !algebra.exact;
		exact_plans += plan->exact;
	}
	EXPECT(inexact_sets > ROUNDS / 50 && exact_plans > ROUNDS / 10);
}
