/*
 * plain_type.h
 *		How a plain table stores a PostgreSQL type, in each encoding.
 */
#ifndef PHX_PLAIN_TYPE_H
#define PHX_PLAIN_TYPE_H

#include "src/base/bytes.h"
#include "src/encode/stored_type.h"

#define DEFAULT_PAD (-1)

/* What a column's definition asks for. */
typedef struct TypeChoice
{
	Oid type;
	int32 typmod;
	Encoding encoding;
	bool in_key;
	bool descending;
	int width; /* or 0 */
	int pad;
} TypeChoice;

extern const char *const encoding_names[];

extern bool choose_phoenix_type(TypeChoice choice, StoredType *stored);
extern const char *plain_type_choose(TypeChoice choice, StoredType *stored);
extern const char *likely_encoding(Bytes bytes);

#endif
