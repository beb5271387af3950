/*
 * writable.c
 *		Numbers, types and key schemas, in the form in which Phoenix serializes them.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/phoenix/writable.h"

/* The first bytes of longer numbers count down from these. */
#define POSITIVE_MARK (-112)
#define NEGATIVE_MARK (-120)

/* These are not the catalog's numbers. */
static const struct
{
	const char *name;
	int scalar;
	int array;
} type_numbers[] = {
	{"VARCHAR", 0, 26},
	{"CHAR", 1, 29},
	{"BIGINT", 2, 30},
	{"INTEGER", 3, 24},
	{"SMALLINT", 4, 31},
	{"TINYINT", 5, 32},
	{"FLOAT", 6, 33},
	{"DOUBLE", 7, 34},
	{"DECIMAL", 8, 35},
	{"TIMESTAMP", 9, 36},
	{"TIME", 10, 38},
	{"DATE", 11, 40},
	{"UNSIGNED_TIMESTAMP", 12, 37},
	{"UNSIGNED_TIME", 13, 39},
	{"UNSIGNED_DATE", 14, 41},
	{"UNSIGNED_LONG", 15, 42},
	{"UNSIGNED_INT", 16, 43},
	{"UNSIGNED_SMALLINT", 17, 44},
	{"UNSIGNED_TINYINT", 18, 45},
	{"UNSIGNED_FLOAT", 19, 46},
	{"UNSIGNED_DOUBLE", 20, 47},
	{"BOOLEAN", 21, 25},
	{"VARBINARY", 22, 27},
	{"BINARY", 23, 28},
};

/* Hadoop's variable-length integer, which is not protobuf's. */
void
append_vint(StringInfo out, int64 value)
{
	uint64 magnitude = value < 0 ? ~(uint64) value : (uint64) value;
	int width = 1;

	if (value >= POSITIVE_MARK && value <= PG_INT8_MAX)
	{
		appendStringInfoChar(out, (char) value);
		return;
	}
	while (width < 8 && magnitude >> (8 * width) != 0)
		width++;
	appendStringInfoChar(out, (char) ((value < 0 ? NEGATIVE_MARK : POSITIVE_MARK) - width));
	append_big_endian(out, magnitude, width);
}

/* Moves past a number that is not negative, or returns false. */
bool
take_vint(Bytes *in, int64 *value)
{
	int first = in->len > 0 ? (int8) in->data[0] : -1;
	int width = first >= 0 ? 0 : POSITIVE_MARK - first;

	if ((first < 0 && (width <= 0 || width >= sizeof(int64))) || width >= in->len)
		return false;
	*value = width > 0 ? (int64) read_big_endian(in->data + 1, width) : first;
	*in = bytes_slice(*in, width + 1, in->len);
	return true;
}

/* In the form of the type INTEGER. */
Bytes
phoenix_integer(int value)
{
	StringInfoData out;

	initStringInfo(&out);
	append_big_endian(&out, value + INTEGER_SIGN_BIT, sizeof(int32));
	return bytes_of_buffer(&out);
}

void
append_counted(StringInfo out, Bytes bytes)
{
	append_vint(out, bytes.len);
	append_bytes(out, bytes);
}

int
phoenix_type_number(const StoredType *type)
{
	for (int i = 0; i < lengthof(type_numbers); i++)
	{
		if (strcmp(type_numbers[i].name, type->scalar->name) == 0)
			return type->is_array ? type_numbers[i].array : type_numbers[i].scalar;
	}
	elog(ERROR, "type %s has no number", type->scalar->name);
}

/* Phoenix keeps a flag in the sign of a number that cannot be zero. */
static void
append_flagged(StringInfo out, int value, bool flag)
{
	append_vint(out, flag ? -value : value);
}

static void
append_key_field(StringInfo out, const LayoutColumn *part)
{
	append_flagged(out, phoenix_type_number(&part->type) + 1, !part->not_null);
	append_flagged(out, 1, part->descending); /* how many such fields come in a row */
	if (part->type.scalar->is_padded && !part->type.is_array)
		append_vint(out, part->type.length);
}

/* What the server needs in order to split a row key. */
void
append_key_schema(StringInfo out, const Layout *layout)
{
	int count = salt_width(layout) + layout->key_length;
	LayoutColumn salt = {.not_null = true};

	append_vint(out, count);
	append_flagged(out, count, !layout->ascending_separators);
	if (layout->salt_buckets > 0 && stored_type_parse("BINARY(1)", &salt.type))
		append_key_field(out, &salt);
	for (int i = 0; i < layout->key_length; i++)
		append_key_field(out, layout->key[i]);
}
