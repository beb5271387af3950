/*
 * value_test.h
 *		Which stored values pass a comparison, by PostgreSQL's rules.
 */
#ifndef PHX_VALUE_TEST_H
#define PHX_VALUE_TEST_H

#include "nodes/primnodes.h"

#include "src/encode/conversion.h"
#include "src/pushdown/key_set.h"

typedef enum TestKind
{
	TEST_EQUAL,
	TEST_LESS,
	TEST_LESS_OR_EQUAL,
	TEST_STARTS_WITH,
	TEST_LIKE,
} TestKind;

/* A test of a column against an operand that is yet to be given. */
typedef struct ValueTest
{
	const Conversion *conversion;
	TestKind kind;
	bool inverted; /* the values that fail are wanted; never NULL */

	Oid cast;		 /* a function that the column passes through first, or InvalidOid */
	Oid column_type; /* as the operator takes them */
	Oid operand_type;
	Oid collation;

	FmgrInfo cast_function;
	FmgrInfo compare_function;
} ValueTest;

/* The values that pass for some operands, as ranges of cuts; see key_set.h. */
typedef struct Matches
{
	MemoryContext context;
	KeyRanges sure;
	KeyRanges doubtful; /* only PostgreSQL can tell */

	/* Where the empty string is a value, it has the cut that NULL has elsewhere. */
	bool empty_passes;
	bool empty_is_doubtful;
} Matches;

extern const char *value_test_prepare(ValueTest *test);
extern void value_test_match(ValueTest *test, Datum operand, Matches *matches);
extern KeyRanges value_test_finish(const ValueTest *test, Matches *matches);
extern bool collation_sorts_by_bytes(Oid collation);

/* For the files that know one kind of type each. */
extern void matches_add(Matches *matches, bool sure, Bytes from, Bytes to);
extern void matches_add_compared(Matches *matches, TestKind kind, Bytes least, Bytes beyond);
extern Bytes cut_above(Bytes value);

static inline const Conversion *
ordinals_of(const ValueTest *test)
{
	return test->conversion->twin ? test->conversion->twin : test->conversion;
}

/* plain_test.c */
extern const char *written_test_obstacle(const ValueTest *test);
extern void match_plain_ordinals(const ValueTest *test, int64 least, int64 greatest,
								 Matches *matches);
extern void match_written(const ValueTest *test, Datum operand, Matches *matches);

/* number_test.c */
extern bool cast_keeps_order(Oid function);
extern void match_ordinal(ValueTest *test, Datum operand, Matches *matches);
extern void match_decimal(const ValueTest *test, Datum operand, Matches *matches);

/* string_test.c */
extern bool encoding_sorts_as_utf8(void);
extern Bytes pattern_longest_run(const ValueTest *test, Datum operand, bool *decides);
extern void match_string(const ValueTest *test, Datum operand, Matches *matches);

#endif
