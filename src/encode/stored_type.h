/*
 * stored_type.h
 *		Phoenix's data types.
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
} TypeKind;

typedef struct ScalarType
{
	const char *name;
	int catalog_id;
	TypeKind kind;
	int width; /* 0 if the type alone does not fix it */
	bool is_unsigned;
	bool is_padded; /* to the column's length */
} ScalarType;

typedef struct StoredType
{
	const ScalarType *scalar; /* of the elements, for an array */
	bool is_array;
	int length; /* or precision; 0 if none is declared */
	int scale;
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

extern bool stored_type_from_catalog(int catalog_id, int length, int scale, StoredType *type);
extern bool stored_type_parse(const char *text, StoredType *type);
extern StoredType stored_type_named(const char *name);
extern char *stored_type_name(const StoredType *type);

#endif
