/*
 * conversion.h
 *		Between a stored type's bytes and a PostgreSQL type's values.
 */
#ifndef PHX_CONVERSION_H
#define PHX_CONVERSION_H

#include "fmgr.h"

#include "src/base/bytes.h"
#include "src/base/clock.h"
#include "src/encode/stored_type.h"

typedef struct Conversion
{
	StoredType stored;
	bool descending;

	Oid declared_type;
	Oid type; /* the same, or the base type of a domain */
	int32 typmod;
	void *domain_state;
	MemoryContext context;

	/* For a kind that has ordinals, those that both types can hold. */
	int64 min_ordinal;
	int64 max_ordinal;

	/* For text that is declared as something with a syntax of its own. */
	FmgrInfo input;
	Oid input_parameter;

	bool holds_empty; /* the stored type does, and the declared one has such a value */

	/* For KIND_WRITTEN.  The twin numbers the declared type's values, if they have ordinals. */
	FmgrInfo output;
	struct Conversion *twin;

	struct Conversion *element;
	int16 element_length;
	bool element_by_value;
	char element_align;
} Conversion;

/* Since PostgreSQL 15 it may be negative. */
static inline int
numeric_scale_of(int32 typmod)
{
	return (((typmod - VARHDRSZ) & 0x7FF) ^ 0x400) - 0x400;
}

extern Oid natural_type(const StoredType *stored, int32 *typmod);
extern Conversion *conversion_create(const StoredType *stored, bool descending, Oid type,
									 int32 typmod);
extern Conversion *conversion_natural(const StoredType *stored, bool descending);
extern Conversion *conversion_to_numeric(const Conversion *conversion);
extern bool conversion_takes_all(const Conversion *conversion);

extern bool numeric_holds(int32 typmod, int integer_digits, int scale);
extern bool type_is_integer(Oid type);
extern bool type_is_number(Oid type);
extern bool type_is_text(Oid type);

/* decode.c */
extern Datum value_decode(Conversion *conversion, Bytes bytes, bool *isnull);
extern Datum value_decode_present(Conversion *conversion, Bytes bytes, bool *isnull);
extern bool value_is_well_formed(const Conversion *conversion, Bytes bytes);
extern Datum datum_of_ordinal(const Conversion *conversion, int64 ordinal);

/* encode.c */
extern void value_encode(const Conversion *conversion, Datum value, StringInfo out);
extern int64 integer_of_datum(Oid type, Datum value);
extern char *number_to_text(Oid type, Datum value);
extern Bytes bytes_of_varlena(Datum value);
extern Bytes text_to_utf8(Bytes text);
extern Bytes name_to_utf8(const char *name);
extern bool bytes_from_user_text(const char *text, Bytes *bytes);
extern char *text_from_utf8(Bytes utf8);

#endif
