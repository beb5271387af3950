/*
 * key_set.h
 *		Sets of keys, part by part, closed under union and intersection.
 *
 * A part's value is its bytes in ascending form, with none for NULL.  Any byte string also serves
 * as a cut, just below the values that are not less than it: so a value followed by a zero byte is
 * the cut just above that value.
 */
#ifndef PHX_KEY_SET_H
#define PHX_KEY_SET_H

#include "src/base/key_range.h"

typedef struct KeySet KeySet;

/* The values from one cut to the next step's, and what the later parts may be with them. */
typedef struct KeyStep
{
	Bytes from;
	const KeySet *rest;
} KeyStep;

/* Allows any value in the parts before "part".  The first step starts at NULL. */
struct KeySet
{
	int part;
	int nsteps;
	KeyStep steps[FLEXIBLE_ARRAY_MEMBER];
};

extern const KeySet all_keys;
extern const KeySet no_keys;

/* The state of one computation.  When it runs out of room, results become supersets. */
typedef struct KeyAlgebra
{
	int64 room; /* in steps */
	bool exact;

	/* Long runs of steps share their rest, so the last result is often wanted again. */
	const KeySet *last_operands[2];
	const KeySet *last_result;
} KeyAlgebra;

extern KeyAlgebra key_algebra_start(void);
extern const KeySet *key_set_of_values(KeyAlgebra *algebra, int part, const KeyRanges *values);
extern const KeySet *key_set_fold(KeyAlgebra *algebra, const KeySet **sets, int count,
								  bool is_union);
extern const KeySet *key_set_narrow(const KeySet *set, const KeySet *by);
extern const KeySet *key_set_within_first_part(const KeySet *set, Bytes value);
extern KeyRanges key_set_values(const KeySet *set, int part);
extern const KeySet *key_set_rest(const KeySet *set, Bytes value);

#endif
