/*
 * key_order.h
 *		When the order of stored bytes is the one that PostgreSQL asks for.
 */
#ifndef PHX_KEY_ORDER_H
#define PHX_KEY_ORDER_H

#include "src/pushdown/condition.h"

/* One item of an ORDER BY.  The operator is of its type's default class. */
typedef struct SortColumn
{
	AttrNumber attribute;
	Oid operator;
	Oid collation;
	bool descending;
	bool nulls_first;
} SortColumn;

typedef enum ValueOrder
{
	ORDER_DIFFERS,
	ORDER_BUT_FOR_PADDING, /* see key_order_doubtful_prefix */
	ORDER_WITH_TIES,	   /* different bytes may be one value */
	ORDER_SAME,
} ValueOrder;

/* What is known of the key parts in the rows to be read. */
typedef struct PartFacts
{
	Bitmapset *single; /* they have the same bytes in every row */
	Bitmapset *not_null;
} PartFacts;

typedef struct KeyOrder
{
	int nsorted; /* how many of the sort columns the keys follow */
	bool reversed;

	/*
	 * A part whose values from this cut on belong before the others, or NOT_IN_KEY.  NULLs may lie
	 * at the wrong end, and Java's negative numbers do.
	 */
	int split_part;
	Bytes split_at;

	/* The parts that are in order but for padding, by the direction of their sort. */
	Bitmapset *padded_up;
	Bitmapset *padded_down;
} KeyOrder;

extern ValueOrder value_order(const Field *field, Oid collation);
extern PartFacts part_facts_of_condition(const Condition *condition);
extern PartFacts part_facts_of_set(const KeySet *set, const Layout *layout);
extern KeyOrder key_order_match(const Layout *layout, List *fields, List *sort, PartFacts facts);
extern int key_order_doubtful_prefix(const KeyOrder *order, const Layout *layout, Bytes key);

#endif
