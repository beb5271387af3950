/*
 * writable.h
 *		Numbers, types and key schemas, in the form in which Phoenix serializes them.
 */
#ifndef PHX_WRITABLE_H
#define PHX_WRITABLE_H

#include "src/encode/layout.h"

#define INTEGER_SIGN_BIT 0x80000000

extern void append_vint(StringInfo out, int64 value);
extern bool take_vint(Bytes *in, int64 *value);
extern Bytes phoenix_integer(int value);
extern void append_counted(StringInfo out, Bytes bytes);
extern int phoenix_type_number(const StoredType *type);
extern void append_key_schema(StringInfo out, const Layout *layout);

#endif
