/*
 * key_plan.h
 *		The ranges of row keys to read for a set of keys.
 */
#ifndef PHX_KEY_PLAN_H
#define PHX_KEY_PLAN_H

#include "src/pushdown/key_box.h"

typedef struct KeyPlan
{
	const Layout *layout;
	const KeySet *set;
	int depth; /* how many key parts were used */
	KeyRanges ranges;
	bool exact;					   /* the ranges hold no key outside the set */
	const struct KeyPlan *of_root; /* a child's ranges are whole rows of its group */
} KeyPlan;

extern KeyPlan *key_plan_create(const Layout *layout, const KeySet *set);
extern bool key_plan_admits(const KeyPlan *plan, Bytes row_key);

/* describe_keys.c */
extern char *key_plan_describe(const KeyPlan *plan);
extern char *key_plan_describe_part(const KeyPlan *plan, int position);

#endif
