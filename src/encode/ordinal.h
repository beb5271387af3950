/*
 * ordinal.h
 *		The fixed-width types, each seen as a run of consecutive integers.
 *
 * A value's ordinal rises with the value, and with Phoenix's bytes.  It is 0 or 1 for a BOOLEAN,
 * the number itself for an integer, and milliseconds since 1970 for a DATE or TIME.  For a
 *TIMESTAMP it is the nearest microsecond.  A float's counts the floats from zero, with -0 at -1.
 */
#ifndef PHX_ORDINAL_H
#define PHX_ORDINAL_H

#include "src/base/bytes.h"
#include "src/encode/stored_type.h"

#define NANOS_PER_MICRO 1000
#define NANOS_PER_MILLI 1000000
#define MILLIS_WIDTH 8

extern void ordinal_limits(const ScalarType *type, int64 *min, int64 *max);
extern bool ordinal_decode(const ScalarType *type, Bytes bytes, bool descending, int64 *ordinal);
extern void ordinal_encode(const ScalarType *type, int64 ordinal, StringInfo out);
extern void timestamp_encode(const ScalarType *type, int64 micros, int nanos, StringInfo out);

extern double float_of_ordinal(const ScalarType *type, int64 ordinal);
extern int64 ordinal_of_float(const ScalarType *type, double value);

static inline int64
floor_divide(int64 dividend, int64 divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

#endif
