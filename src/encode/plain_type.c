/*
 * plain_type.c
 *		How a plain table stores a PostgreSQL type, in each encoding.
 *
 * Stored layouts name PostgreSQL's types, so these choices are part of the stored format.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "src/encode/conversion.h"
#include "src/encode/plain_type.h"

const char *const encoding_names[] = {"phoenix", "text", "java", NULL};

/* These two are by whether the width is fixed. */
static const ScalarType strings[] = {
	{"UTF-8 text", 0, KIND_TEXT, .is_plain = true},
	{"UTF-8 text", 0, KIND_TEXT, .is_padded = true, .is_plain = true},
};
static const ScalarType written[] = {
	{"text", 0, KIND_WRITTEN, .is_plain = true},
	{"text", 0, KIND_WRITTEN, .is_padded = true, .is_plain = true},
};

#define JAVA_TIME                                                                                  \
	{                                                                                              \
		"Java time in milliseconds", 0, KIND_MILLIS, 8, .is_plain = true                           \
	}

static const struct
{
	Oid type;
	const char *in_phoenix;
	ScalarType in_java;
} binary_forms[] = {
	{BOOLOID, "BOOLEAN", {"Java boolean", 0, KIND_BOOLEAN, 1, true, .is_plain = true}},
	{INT2OID, "SMALLINT", {"Java short", 0, KIND_INTEGER, 2, .is_plain = true}},
	{INT4OID, "INTEGER", {"Java int", 0, KIND_INTEGER, 4, .is_plain = true}},
	{INT8OID, "BIGINT", {"Java long", 0, KIND_INTEGER, 8, .is_plain = true}},
	{FLOAT4OID, "FLOAT", {"Java float", 0, KIND_FLOAT, 4, .is_plain = true}},
	{FLOAT8OID, "DOUBLE", {"Java double", 0, KIND_FLOAT, 8, .is_plain = true}},
	{NUMERICOID, "DECIMAL", {"Java BigDecimal", 0, KIND_BIG_DECIMAL, .is_plain = true}},
	{TIMESTAMPTZOID, "TIMESTAMP", JAVA_TIME},
	{TIMESTAMPOID, "TIMESTAMP", JAVA_TIME},
	{DATEOID, "DATE", JAVA_TIME},
	{TIMEOID, "TIME", JAVA_TIME},
};

static int
find_binary_form(Oid type)
{
	for (int i = 0; i < lengthof(binary_forms); i++)
	{
		if (binary_forms[i].type == type)
			return i;
	}
	return -1;
}

/* Another database may lack a type that a user defined, and can then read it as text. */
static bool
is_stored_as_string(Oid type)
{
	return type_is_text(type) || type == JSONOID || type == JSONBOID || type >= FirstNormalObjectId;
}

/* Without a length, unless the bytes depend on it. */
bool
choose_phoenix_type(TypeChoice choice, StoredType *stored)
{
	Oid element = get_element_type(choice.type);
	Oid type = OidIsValid(element) ? getBaseTypeAndTypmod(element, &choice.typmod) : choice.type;
	const char *name = NULL;

	if (find_binary_form(type) >= 0)
		name = binary_forms[find_binary_form(type)].in_phoenix;
	else if (type == BPCHAROID && choice.typmod >= 0)
		name = psprintf("CHAR(%d)", choice.typmod - VARHDRSZ);
	else if (is_stored_as_string(type) || type == UUIDOID)
		name = "VARCHAR";
	return name &&
		   stored_type_parse(OidIsValid(element) ? psprintf("%s ARRAY", name) : name, stored);
}

static bool
choose_java_type(TypeChoice choice, StoredType *stored)
{
	int form = find_binary_form(choice.type);
	TypeKind kind = form >= 0 ? binary_forms[form].in_java.kind : KIND_TEXT;

	/* The greatest value less this one has the same bits as Phoenix's descending form. */
	if (choice.descending && (kind == KIND_INTEGER || kind == KIND_MILLIS))
		*stored = stored_type_named(kind == KIND_MILLIS ? "DATE" : binary_forms[form].in_phoenix);
	else if (form >= 0)
		stored->scalar = &binary_forms[form].in_java;
	return form >= 0;
}

static bool
choose_scalar(TypeChoice choice, StoredType *stored)
{
	bool is_fixed = choice.width > 0;
	bool is_phoenix = choice.encoding == ENCODING_PHOENIX;

	if (choice.type == BYTEAOID)
		*stored = stored_type_named(is_fixed ? psprintf("BINARY(%d)", choice.width) : "VARBINARY");
	else if (is_phoenix && !(is_fixed && is_stored_as_string(choice.type)) &&
			 (choice.type != UUIDOID || choice.descending))
		return choose_phoenix_type(choice, stored);
	else if (is_stored_as_string(choice.type))
		*stored = (StoredType){&strings[is_fixed], .length = choice.width};
	else if (choice.encoding == ENCODING_TEXT || choice.type == UUIDOID)
		*stored =
			(StoredType){&written[is_fixed], .length = choice.width, .written_type = choice.type,
						 .written_typmod = choice.typmod, .one_spelling = choice.in_key};
	else
		return choose_java_type(choice, stored);
	return true;
}

/* Returns NULL, or a sentence that says why there is no such form. */
const char *
plain_type_choose(TypeChoice choice, StoredType *stored)
{
	const char *encoding = encoding_names[choice.encoding];
	TypeKind kind;

	choice.type = getBaseTypeAndTypmod(choice.type, &choice.typmod);
	*stored = (StoredType){0};
	if (!choose_scalar(choice, stored))
		return psprintf("Encoding \"%s\" has no form for type %s, but encoding \"text\" has.",
						encoding, format_type_be(choice.type));

	kind = stored->scalar->kind;
	if (choice.width > 0 && stored_width(stored) != choice.width)
		return psprintf("Option \"width\" does not apply to a %s.", stored_type_name(stored));
	if (choice.pad != DEFAULT_PAD && !(stored->scalar->is_plain && stored->scalar->is_padded))
		return "Option \"pad\" needs option \"width\", and a value that is stored as text.";
	if (choice.descending && choice.encoding != ENCODING_PHOENIX && kind != KIND_INTEGER &&
		kind != KIND_MILLIS)
		return "DESC needs encoding \"phoenix\", or an integer or a time in encoding \"java\".";
	if (choice.in_key && kind == KIND_BIG_DECIMAL)
		return "A BigDecimal cannot be in a key, since equal ones may have different bytes.";

	stored->encoding = choice.encoding;
	stored->holds_empty = choice.encoding != ENCODING_PHOENIX && stored_width(stored) == 0 &&
						  (kind == KIND_TEXT || kind == KIND_BINARY);
	if (choice.pad != DEFAULT_PAD)
		stored->pad = (uint8) choice.pad;
	else if (kind == KIND_WRITTEN && type_is_number(choice.type))
		stored->pad = '0';
	return NULL;
}

static bool
is_printable(Bytes bytes)
{
	for (int i = 0; i < bytes.len; i++)
	{
		if (bytes.data[i] < '\t' || (bytes.data[i] > '\r' && bytes.data[i] < ' ') ||
			bytes.data[i] == 0x7F)
			return false;
	}
	return pg_verify_mbstr(PG_UTF8, (const char *) bytes.data, bytes.len, true);
}

/* A guess for a message, such as 'bigint in encoding "java"'.  Most numbers are near zero. */
const char *
likely_encoding(Bytes bytes)
{
	const char *integer = bytes.len == 2 ? "smallint" : bytes.len == 4 ? "integer" : "bigint";
	uint8 first;

	if (is_printable(bytes))
		return "text in encoding \"text\"";
	first = bytes.data[0];
	if (bytes.len == 1 && (first == 0x00 || first == 0xFF))
		return "boolean in encoding \"java\"";
	if (bytes.len == 12 && first == 0x80)
		return "timestamptz in encoding \"phoenix\"";
	if (bytes.len != 2 && bytes.len != 4 && bytes.len != 8)
		return "bytea in any encoding";
	if (first == 0x7F || first == 0x80)
		return psprintf("%s in encoding \"phoenix\"", integer);
	if (bytes.len > 2 && (first & 0x7F) >= 0x3C && (first & 0x7F) <= 0x49)
		return psprintf("%s in encoding \"java\"", bytes.len == 4 ? "real" : "double precision");
	return psprintf("%s in encoding \"java\"", integer);
}
