/*
 * zero_escape.h
 *		The bytes of a VARBINARY_ENCODED, in ascending form.
 */
#ifndef PHX_ZERO_ESCAPE_H
#define PHX_ZERO_ESCAPE_H

#include "src/base/bytes.h"

extern Bytes zeros_escaped(Bytes value);
extern bool zeros_unescape(Bytes stored, Bytes *value);

#endif
