/*
 * big_decimal.h
 *		A numeric as HBase's Bytes.toBytes writes a Java BigDecimal.
 */
#ifndef PHX_BIG_DECIMAL_H
#define PHX_BIG_DECIMAL_H

#include "src/base/bytes.h"

#define BIG_DECIMAL_MAX_DIGITS 1000

extern bool big_decimal_decode(Bytes bytes, Datum *value);
extern bool big_decimal_encode(Datum value, StringInfo out);

#endif
