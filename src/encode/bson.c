/*
 * bson.c
 *		From a BSON document to JSON text.
 *
 * Finite numbers are JSON's own.  What JSON lacks is spelled as in MongoDB's canonical Extended
 * JSON.  Strings are copied unchecked, so the caller must verify that the text is UTF-8.
 */
#include "postgres.h"

#include <math.h>

#include "common/base64.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "src/encode/bson.h"

/* A value of two bytes takes about a hundred on its way into a jsonb, so values are counted too. */
#define MAX_DOCUMENT_BYTES (16 * 1024 * 1024)
#define MAX_VALUES 1000000
#define MAX_DEPTH 100

#define OBJECT_ID_BYTES 12
#define BINARY_WITH_LENGTH 2 /* the subtype whose bytes repeat their length */

#define DECIMAL_DIGITS 34
#define DECIMAL_EXPONENT_BIAS 6176

typedef enum ElementType
{
	ELEMENT_DOUBLE = 0x01,
	ELEMENT_STRING = 0x02,
	ELEMENT_DOCUMENT = 0x03,
	ELEMENT_ARRAY = 0x04,
	ELEMENT_BINARY = 0x05,
	ELEMENT_UNDEFINED = 0x06,
	ELEMENT_OBJECT_ID = 0x07,
	ELEMENT_BOOLEAN = 0x08,
	ELEMENT_DATE = 0x09,
	ELEMENT_NULL = 0x0A,
	ELEMENT_PATTERN = 0x0B,
	ELEMENT_POINTER = 0x0C,
	ELEMENT_CODE = 0x0D,
	ELEMENT_SYMBOL = 0x0E,
	ELEMENT_SCOPED_CODE = 0x0F,
	ELEMENT_INT32 = 0x10,
	ELEMENT_TIMESTAMP = 0x11,
	ELEMENT_INT64 = 0x12,
	ELEMENT_DECIMAL = 0x13,
	ELEMENT_MAX_KEY = 0x7F,
	ELEMENT_MIN_KEY = 0xFF,
} ElementType;

/* After a fault it yields nothing, so that only loops and the end need to look. */
typedef struct Reader
{
	Bytes rest; /* of the innermost document */
	StringInfo out;
	int depth;
	int values;
	bool failed;
} Reader;

static void copy_document(Reader *reader, bool is_array);

static void
report_excess(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("stored document is too large or too deep"),
			errdetail("The limits are %d bytes, %d values and %d levels.", MAX_DOCUMENT_BYTES,
					  MAX_VALUES, MAX_DEPTH));
}

static void
require(Reader *reader, bool condition)
{
	reader->failed = reader->failed || !condition;
}

static Bytes
take(Reader *reader, int64 length)
{
	Bytes taken;

	require(reader, length >= 0 && length <= reader->rest.len);
	if (reader->failed || length == 0)
		return bytes_of_string("");
	taken = bytes_slice(reader->rest, 0, (int) length);
	reader->rest = bytes_slice(reader->rest, taken.len, reader->rest.len);
	return taken;
}

static uint64
take_number(Reader *reader, int width)
{
	Bytes bytes = take(reader, width);
	uint64 number = 0;

	for (int i = bytes.len - 1; i >= 0; i--)
		number = number << 8 | bytes.data[i];
	return number;
}

static int64
take_length(Reader *reader)
{
	return (int64) take_number(reader, sizeof(int32));
}

/* The result is followed by a 00, and so is a C string too. */
static Bytes
take_terminated(Reader *reader, int64 length)
{
	Bytes text = take(reader, length);

	require(reader, take_number(reader, 1) == 0);
	return reader->failed ? bytes_of_string("") : text;
}

static const char *
take_name(Reader *reader)
{
	return (const char *) take_terminated(reader, bytes_find(reader->rest, 0, 0)).data;
}

static void
copy_string(Reader *reader)
{
	Bytes text = take_terminated(reader, take_length(reader) - 1);

	if (bytes_find(text, 0, 0) < text.len)
		ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
				errmsg("stored document has the character U+0000, which jsonb cannot hold"));
	escape_json(reader->out, (const char *) text.data);
}

static void
copy_double(Reader *reader)
{
	uint64 bits = take_number(reader, sizeof(double));
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	double value;

	memcpy(&value, &bits, sizeof(value));
	double_to_shortest_decimal_buf(value, text);
	if (isfinite(value))
		appendStringInfoString(reader->out, text);
	else
		appendStringInfo(reader->out, "{\"$numberDouble\":\"%s\"}", text);
}

/* Of a number of up to 113 bits, with zeros in front. */
static void
write_digits(uint64 high, uint64 low, char *digits, int count)
{
	uint64 limbs[4] = {high >> 32, (uint32) high, low >> 32, (uint32) low};

	while (count-- > 0)
	{
		uint64 remainder = 0;

		for (int i = 0; i < lengthof(limbs); i++)
		{
			limbs[i] += remainder << 32;
			remainder = limbs[i] % 10;
			limbs[i] /= 10;
		}
		digits[count] = (char) ('0' + remainder);
	}
}

/* IEEE 754's decimal128: a sign, 14 bits of exponent and a binary coefficient. */
static void
copy_decimal(Reader *reader)
{
	uint64 low = take_number(reader, sizeof(uint64));
	uint64 high = take_number(reader, sizeof(uint64));
	const char *sign = high >> 63 ? "-" : "";
	int leading = (int) (high >> 58 & 0x1F);
	char digits[DECIMAL_DIGITS + 2] = {0};

	write_digits(high & ((UINT64CONST(1) << 49) - 1), low, digits, DECIMAL_DIGITS + 1);
	if (leading == 0x1F)
		appendStringInfoString(reader->out, "{\"$numberDecimal\":\"NaN\"}");
	else if (leading == 0x1E)
		appendStringInfo(reader->out, "{\"$numberDecimal\":\"%sInfinity\"}", sign);
	else if (leading >= 0x18 || digits[0] != '0')
		appendStringInfoChar(reader->out, '0'); /* as a coefficient that is too large counts */
	else
		appendStringInfo(reader->out, "%s%se%d", sign,
						 digits + Min(strspn(digits, "0"), DECIMAL_DIGITS),
						 (int) (high >> 49 & 0x3FFF) - DECIMAL_EXPONENT_BIAS);
}

static void
copy_binary(Reader *reader)
{
	int64 length = take_length(reader);
	int subtype = (int) take_number(reader, 1);
	Bytes bytes;
	char *text;
	int room;

	if (subtype == BINARY_WITH_LENGTH)
	{
		length -= (int64) sizeof(int32);
		require(reader, take_length(reader) == length);
	}
	bytes = take(reader, length);
	room = pg_b64_enc_len(bytes.len);
	text = palloc(room);
	appendStringInfo(reader->out, "{\"$binary\":{\"base64\":\"%.*s\",\"subType\":\"%02x\"}}",
					 pg_b64_encode((const void *) bytes.data, bytes.len, text, room), text,
					 subtype);
	pfree(text);
}

static void
copy_object_id(Reader *reader)
{
	Bytes id = take(reader, OBJECT_ID_BYTES);
	char hex[2 * OBJECT_ID_BYTES + 1] = {0};

	hex_encode((const char *) id.data, id.len, hex);
	appendStringInfo(reader->out, "{\"$oid\":\"%s\"}", hex);
}

static void
copy_pattern(Reader *reader)
{
	appendStringInfoString(reader->out, "{\"$regularExpression\":{\"pattern\":");
	escape_json(reader->out, take_name(reader));
	appendStringInfoString(reader->out, ",\"options\":");
	escape_json(reader->out, take_name(reader));
	appendStringInfoString(reader->out, "}}");
}

static void
copy_value(Reader *reader, int type)
{
	StringInfo out = reader->out;
	uint64 number;

	switch (type)
	{
		case ELEMENT_DOUBLE:
			copy_double(reader);
			break;
		case ELEMENT_STRING:
			copy_string(reader);
			break;
		case ELEMENT_DOCUMENT:
		case ELEMENT_ARRAY:
			copy_document(reader, type == ELEMENT_ARRAY);
			break;
		case ELEMENT_BINARY:
			copy_binary(reader);
			break;
		case ELEMENT_UNDEFINED:
			appendStringInfoString(out, "{\"$undefined\":true}");
			break;
		case ELEMENT_OBJECT_ID:
			copy_object_id(reader);
			break;
		case ELEMENT_BOOLEAN:
			number = take_number(reader, 1);
			require(reader, number <= 1);
			appendStringInfoString(out, number ? "true" : "false");
			break;
		case ELEMENT_DATE:
			appendStringInfo(out, "{\"$date\":{\"$numberLong\":\"" INT64_FORMAT "\"}}",
							 (int64) take_number(reader, sizeof(int64)));
			break;
		case ELEMENT_NULL:
			appendStringInfoString(out, "null");
			break;
		case ELEMENT_PATTERN:
			copy_pattern(reader);
			break;
		case ELEMENT_CODE:
		case ELEMENT_SYMBOL:
			appendStringInfo(out, "{\"$%s\":", type == ELEMENT_CODE ? "code" : "symbol");
			copy_string(reader);
			appendStringInfoChar(out, '}');
			break;
		case ELEMENT_POINTER:
		case ELEMENT_SCOPED_CODE:
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("stored document has a value of BSON's obsolete type %s",
						   type == ELEMENT_POINTER ? "DBPointer" : "JavaScript with scope"));
			break;
		case ELEMENT_INT32:
			appendStringInfo(out, "%d", (int32) take_number(reader, sizeof(int32)));
			break;
		case ELEMENT_TIMESTAMP:
			number = take_number(reader, sizeof(uint64));
			appendStringInfo(out, "{\"$timestamp\":{\"t\":%u,\"i\":%u}}", (uint32) (number >> 32),
							 (uint32) number);
			break;
		case ELEMENT_INT64:
			appendStringInfo(out, INT64_FORMAT, (int64) take_number(reader, sizeof(int64)));
			break;
		case ELEMENT_DECIMAL:
			copy_decimal(reader);
			break;
		case ELEMENT_MAX_KEY:
		case ELEMENT_MIN_KEY:
			appendStringInfo(out, "{\"$%sKey\":1}", type == ELEMENT_MAX_KEY ? "max" : "min");
			break;
		default:
			reader->failed = true;
	}
}

/* Its length counts itself and the final 00.  The names in an array mean nothing. */
static void
copy_document(Reader *reader, bool is_array)
{
	Bytes elements = take_terminated(reader, take_length(reader) - (int64) sizeof(int32) - 1);
	Bytes after = reader->rest;

	check_stack_depth();
	if (++reader->depth > MAX_DEPTH)
		report_excess();
	reader->rest = elements;
	appendStringInfoChar(reader->out, is_array ? '[' : '{');
	while (reader->rest.len > 0 && !reader->failed)
	{
		int type = (int) take_number(reader, 1);
		const char *name = take_name(reader);

		CHECK_FOR_INTERRUPTS();
		if (++reader->values > MAX_VALUES)
			report_excess();
		if (!is_array)
		{
			escape_json(reader->out, name);
			appendStringInfoChar(reader->out, ':');
		}
		if (!reader->failed)
			copy_value(reader, type);
		if (reader->rest.len > 0)
			appendStringInfoChar(reader->out, ',');
	}
	appendStringInfoChar(reader->out, is_array ? ']' : '}');
	reader->rest = after;
	reader->depth--;
}

/* False if the bytes are not exactly one document.  Raises the error if we cannot show it. */
bool
bson_to_json(Bytes document, StringInfo json)
{
	Reader reader = {document, json};

	if (document.len > MAX_DOCUMENT_BYTES)
		report_excess();
	copy_document(&reader, false);
	return !reader.failed && reader.rest.len == 0;
}
