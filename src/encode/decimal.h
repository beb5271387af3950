/*
 * decimal.h
 *		Phoenix's DECIMAL.
 */
#ifndef PHX_DECIMAL_H
#define PHX_DECIMAL_H

#include "src/base/bytes.h"

#define DECIMAL_MAX_PAIRS 20
#define DECIMAL_MAX_DIGITS 38

/* Outside these, Phoenix garbles the exponent or mistakes it for a separator. */
#define DECIMAL_MIN_EXPONENT (-63)
#define DECIMAL_MAX_EXPONENT 61

typedef struct Decimal
{
	bool negative;
	int exponent; /* the first pair weighs 100 to this power */
	int npairs;	  /* 0 for zero */
	uint8 pairs[DECIMAL_MAX_PAIRS];
} Decimal;

extern bool decimal_decode(Bytes bytes, bool descending, Decimal *value);
extern void decimal_encode(const Decimal *value, StringInfo out);

extern bool decimal_from_text(const char *text, Decimal *value);
extern char *decimal_to_text(const Decimal *value);
extern bool decimal_to_scaled(const Decimal *value, int scale, int64 *scaled);

extern int decimal_integer_digits(const Decimal *value);
extern int decimal_fraction_digits(const Decimal *value);

#endif
