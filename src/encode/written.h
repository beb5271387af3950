/*
 * written.h
 *		Values that are stored as the text that PostgreSQL writes for them.
 */
#ifndef PHX_WRITTEN_H
#define PHX_WRITTEN_H

#include "src/encode/conversion.h"

extern void written_prepare(Conversion *conversion);
extern bool written_sorts_by_value(const Conversion *conversion);
extern Bytes written_spelling(const Conversion *conversion, Datum value);
extern Datum written_decode(Conversion *conversion, Bytes bytes);
extern void written_encode(const Conversion *conversion, Datum value, StringInfo out);

#endif
