/*
 * stored_type.h
 *		The forms in which values are stored: Phoenix's data types, and those of plain tables.
 */
#ifndef PHX_STORED_TYPE_H
#define PHX_STORED_TYPE_H

typedef enum TypeKind
{
	/* These are read through an ordinal; see ordinal.h. */
	KIND_BOOLEAN,
	KIND_INTEGER,
	KIND_FLOAT,
	KIND_MILLIS, /* DATE and TIME, which both hold a whole instant */
	KIND_TIMESTAMP,

	KIND_DECIMAL,
	KIND_TEXT,
	KIND_BINARY,
	KIND_DOCUMENT, /* JSON and BSON, which both hold BSON */

	/* Only plain tables have these. */
	KIND_WRITTEN, /* a value of any type, as PostgreSQL writes it out */
	KIND_BIG_DECIMAL,
} TypeKind;

typedef enum Encoding
{
	ENCODING_PHOENIX,
	ENCODING_TEXT,
	ENCODING_JAVA,
} Encoding;

typedef struct ScalarType
{
	const char *name;
	int catalog_id;
	TypeKind kind;
	int width; /* 0 if the type alone does not fix it */
	bool is_unsigned;
	bool is_padded;		/* to the column's length */
	bool is_plain;		/* none of Phoenix's; if it has ordinals, they are in Java's bytes */
	bool escapes_zeros; /* each 00 is stored as 00 FF, which keeps the order */
} ScalarType;

typedef struct StoredType
{
	const ScalarType *scalar; /* of the elements, for an array */
	bool is_array;
	int length; /* or precision; 0 if none is declared */
	int scale;

	/* The rest is for a column of a plain table. */
	Encoding encoding;
	uint8 pad;
	bool holds_empty; /* no bytes are the empty string, and not NULL */
	Oid written_type; /* of KIND_WRITTEN */
	int32 written_typmod;
	bool one_spelling; /* that kind is in a key, where it must be just as we write it */
} StoredType;

static inline bool
kind_has_ordinal(TypeKind kind)
{
	return kind <= KIND_TIMESTAMP;
}

/* The bytes in a value, or in an array's element; 0 if that varies. */
static inline int
scalar_width(const StoredType *type)
{
	return type->scalar->is_padded ? type->length : type->scalar->width;
}

static inline int
stored_width(const StoredType *type)
{
	return type->is_array ? 0 : scalar_width(type);
}

/* These came with Phoenix 5.3.  We know their bytes, but not what its servers make of a write. */
static inline bool
stored_is_read_only(const StoredType *type)
{
	return type->scalar->escapes_zeros || type->scalar->kind == KIND_DOCUMENT;
}

/* What follows a string of fixed width. */
static inline uint8
stored_pad(const StoredType *type)
{
	return type->scalar->kind == KIND_TEXT && !type->scalar->is_plain ? ' ' : type->pad;
}

extern bool stored_type_from_catalog(int catalog_id, int length, int scale, StoredType *type);
extern int stored_type_catalog_id(const StoredType *type);
extern bool stored_type_parse(const char *text, StoredType *type);
extern StoredType stored_type_named(const char *name);
extern char *stored_type_name(const StoredType *type);

#endif
