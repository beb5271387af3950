/*
 * stored_type.c
 *		Phoenix's data types, by catalog id and by name.  Builds without the server.
 */
#include "postgres.h"

#include <ctype.h>

#include "src/base/bytes.h"
#include "src/encode/stored_type.h"

#define ARRAY_ID_OFFSET 3000
#define BINARY_ID (-2)
#define VARBINARY_ID (-3)

/* HBase's default limit on a cell, which is also PostgreSQL's on a declared length. */
#define MAX_PADDED_LENGTH (10 * 1024 * 1024)
#define MAX_DECLARED_PRECISION 1000

static const ScalarType scalar_types[] = {
	{"BOOLEAN", 16, KIND_BOOLEAN, 1, .is_unsigned = true},
	{"TINYINT", -6, KIND_INTEGER, 1},
	{"SMALLINT", 5, KIND_INTEGER, 2},
	{"INTEGER", 4, KIND_INTEGER, 4},
	{"BIGINT", -5, KIND_INTEGER, 8},
	{"UNSIGNED_TINYINT", 11, KIND_INTEGER, 1, .is_unsigned = true},
	{"UNSIGNED_SMALLINT", 13, KIND_INTEGER, 2, .is_unsigned = true},
	{"UNSIGNED_INT", 9, KIND_INTEGER, 4, .is_unsigned = true},
	{"UNSIGNED_LONG", 10, KIND_INTEGER, 8, .is_unsigned = true},
	{"FLOAT", 6, KIND_FLOAT, 4},
	{"DOUBLE", 8, KIND_FLOAT, 8},
	{"UNSIGNED_FLOAT", 14, KIND_FLOAT, 4, .is_unsigned = true},
	{"UNSIGNED_DOUBLE", 15, KIND_FLOAT, 8, .is_unsigned = true},
	{"DATE", 91, KIND_MILLIS, 8},
	{"TIME", 92, KIND_MILLIS, 8},
	{"TIMESTAMP", 93, KIND_TIMESTAMP, 12},
	{"UNSIGNED_DATE", 19, KIND_MILLIS, 8, .is_unsigned = true},
	{"UNSIGNED_TIME", 18, KIND_MILLIS, 8, .is_unsigned = true},
	{"UNSIGNED_TIMESTAMP", 20, KIND_TIMESTAMP, 12, .is_unsigned = true},
	{"DECIMAL", 3, KIND_DECIMAL},
	{"CHAR", 1, KIND_TEXT, .is_padded = true},
	{"VARCHAR", 12, KIND_TEXT},
	{"BINARY", BINARY_ID, KIND_BINARY, .is_padded = true},
	{"VARBINARY", VARBINARY_ID, KIND_BINARY},
	{"VARBINARY_ENCODED", 9000, KIND_BINARY, .escapes_zeros = true},
	{"JSON", 5000, KIND_DOCUMENT},
	{"BSON", 7000, KIND_DOCUMENT},
};

static bool
finish_type(StoredType *type)
{
	const ScalarType *scalar = type->scalar;

	if (scalar->width > 0)
		type->length = 0;
	if (scalar->kind != KIND_DECIMAL || type->length == 0)
		type->scale = 0;
	if (type->length < 0 ||
		(type->is_array && (scalar->catalog_id == VARBINARY_ID || stored_is_read_only(type))))
		return false;
	if (scalar->kind == KIND_DECIMAL)
		return type->length <= MAX_DECLARED_PRECISION && type->scale >= 0 &&
			   type->scale <= type->length;
	return !scalar->is_padded || (type->length > 0 && type->length <= MAX_PADDED_LENGTH);
}

/* False if we do not know the type, or its size makes no sense. */
bool
stored_type_from_catalog(int catalog_id, int length, int scale, StoredType *type)
{
	if (catalog_id == BINARY_ID && length == 0)
		catalog_id = VARBINARY_ID;
	for (int i = 0; i < lengthof(scalar_types); i++)
	{
		int id = scalar_types[i].catalog_id;

		if (catalog_id == id || catalog_id == id + ARRAY_ID_OFFSET)
		{
			*type = (StoredType){&scalar_types[i], catalog_id != id, length, scale};
			return finish_type(type);
		}
	}
	return false;
}

int
stored_type_catalog_id(const StoredType *type)
{
	return type->scalar->catalog_id + (type->is_array ? ARRAY_ID_OFFSET : 0);
}

/* Moves *text past this word and the spaces around it, if it starts with it. */
static bool
skip_word(const char **text, const char *word)
{
	const char *at = *text + strspn(*text, " ");
	size_t len = strlen(word);

	if (pg_strncasecmp(at, word, len) != 0 ||
		(isalpha((unsigned char) word[0]) && (isalpha((unsigned char) at[len]) || at[len] == '_')))
		return false;
	*text = at + len + strspn(at + len, " ");
	return true;
}

static int
take_number(const char **text)
{
	char *end;
	long number = strtol(*text, &end, 10);
	bool valid = end > *text && number >= 0 && number <= PG_INT32_MAX;

	*text = end;
	return valid ? (int) number : -1;
}

/* Parses a type as Phoenix's DDL has it, such as "DECIMAL(7,2)" or "char(3) array". */
bool
stored_type_parse(const char *text, StoredType *type)
{
	*type = (StoredType){0};
	for (int i = 0; i < lengthof(scalar_types) && type->scalar == NULL; i++)
	{
		if (skip_word(&text, scalar_types[i].name))
			type->scalar = &scalar_types[i];
	}
	if (skip_word(&text, "("))
	{
		type->length = take_number(&text);
		if (skip_word(&text, ","))
			type->scale = take_number(&text);
		if (!skip_word(&text, ")"))
			return false;
	}
	type->is_array = skip_word(&text, "ARRAY") || skip_word(&text, "[]");
	return type->scalar != NULL && *text == '\0' && finish_type(type);
}

/* For a name that is known to be right. */
StoredType
stored_type_named(const char *name)
{
	StoredType type;

	stored_type_parse(name, &type);
	return type;
}

char *
stored_type_name(const StoredType *type)
{
	StringInfoData name;

	initStringInfo(&name);
	appendStringInfoString(&name, type->scalar->name);
	if (type->length > 0 && type->scalar->kind == KIND_DECIMAL)
		appendStringInfo(&name, "(%d,%d)", type->length, type->scale);
	else if (type->length > 0)
		appendStringInfo(&name, "(%d)", type->length);
	if (type->is_array)
		appendStringInfoString(&name, " ARRAY");
	return name.data;
}
