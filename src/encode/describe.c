/*
 * describe.c
 *		Stored values and row keys as people read them, in plans and messages.
 *
 * This runs while errors are reported, and on bounds that are no values at all, so it accepts any
 * bytes.  What it cannot decode it shows in hex.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/datetime.h"

#include "src/encode/conversion.h"
#include "src/encode/decimal.h"
#include "src/encode/describe.h"
#include "src/encode/ordinal.h"
#include "src/encode/row_key.h"
#include "src/encode/zero_escape.h"

#define MAX_TEXT_BYTES 200

static char *
describe_instant(int64 unix_micros)
{
	char text[MAXDATELEN + 1];
	struct pg_tm fields;
	fsec_t fraction;

	if (unix_micros < MIN_TIMESTAMP + EPOCH_GAP_MICROS || unix_micros == PG_INT64_MAX ||
		timestamp2tm(unix_micros - EPOCH_GAP_MICROS, NULL, &fields, &fraction, NULL, NULL) != 0)
		return NULL;
	EncodeDateTime(&fields, fraction, false, 0, NULL, USE_ISO_DATES, text);
	return psprintf("'%s UTC'", text);
}

static char *
describe_ordinal(const ScalarType *type, int64 ordinal)
{
	switch (type->kind)
	{
		case KIND_BOOLEAN:
			return ordinal ? "true" : "false";
		case KIND_FLOAT:
			return type->width == 4
					   ? float_to_shortest_decimal((float) float_of_ordinal(type, ordinal))
					   : double_to_shortest_decimal(float_of_ordinal(type, ordinal));
		case KIND_MILLIS:
			if (ordinal < PG_INT64_MIN / 1000 || ordinal > PG_INT64_MAX / 1000)
				return NULL;
			return describe_instant(ordinal * 1000);
		case KIND_TIMESTAMP:
			return describe_instant(ordinal);
		default:
			return psprintf(INT64_FORMAT, ordinal);
	}
}

/* Appends the first character if it can be shown, and returns its length in UTF-8; else 0. */
static int
append_printable(StringInfo out, Bytes utf8)
{
	int length = pg_encoding_verifymbchar(PG_UTF8, (const char *) utf8.data, utf8.len);
	int encoding = GetDatabaseEncoding();
	uint8 converted[MAX_CONVERSION_INPUT_LENGTH * MAX_CONVERSION_GROWTH + 1];
	Oid converter;

	if (length < 1 || utf8.data[0] < ' ' || utf8.data[0] == 0x7F)
		return 0;
	if (length == 1 || encoding == PG_UTF8)
	{
		append_bytes(out, bytes_slice(utf8, 0, length));
		return length;
	}
	converter = FindDefaultConversionProc(PG_UTF8, encoding);
	if (!OidIsValid(converter) ||
		pg_do_encoding_conversion_buf(converter, PG_UTF8, encoding, (uint8 *) utf8.data, length,
									  converted, sizeof(converted), true) != length)
		return 0;
	appendStringInfoString(out, (const char *) converted);
	return length;
}

char *
describe_text(Bytes text)
{
	StringInfoData out;
	int at = 0;

	initStringInfo(&out);
	appendStringInfoChar(&out, '\'');
	while (at < Min(text.len, MAX_TEXT_BYTES))
	{
		int length = append_printable(&out, bytes_make(text.data + at, text.len - at));

		if (text.data[at] == '\'')
			appendStringInfoChar(&out, '\'');
		if (length == 0)
			appendStringInfo(&out, "\\x%02x", text.data[at]);
		at += Max(length, 1);
	}
	appendStringInfoString(&out, at < text.len ? "...'" : "'");
	return out.data;
}

/* Its name, as HBase's shell has it. */
char *
describe_cell(const Cell *cell)
{
	return describe_text(
		bytes_joined(bytes_joined(cell->family, bytes_of_string(":")), cell->qualifier));
}

static char *
describe_scalar(const StoredType *stored, Bytes bytes, bool descending)
{
	const ScalarType *type = stored->scalar;
	Decimal decimal;
	int64 ordinal;

	if (kind_has_ordinal(type->kind))
		return ordinal_decode(type, bytes, descending, &ordinal) ? describe_ordinal(type, ordinal)
																 : NULL;
	if (type->kind == KIND_DECIMAL)
		return decimal_decode(bytes, descending, &decimal) ? decimal_to_text(&decimal) : NULL;

	if (descending)
		bytes = bytes_inverted(bytes);
	if (type->kind == KIND_DOCUMENT || (type->escapes_zeros && !zeros_unescape(bytes, &bytes)))
		return NULL;
	if (type->kind == KIND_BINARY || type->kind == KIND_BIG_DECIMAL)
		return psprintf("'%s'", bytes_to_hex(bytes));

	/* The bounds of a range are filled with zeros. */
	if (type->is_padded)
		bytes = bytes_trim_end(bytes, 0);
	return describe_text(type->is_padded && type->kind == KIND_TEXT
							 ? bytes_trim_end(bytes, stored_pad(stored))
							 : bytes);
}

char *
describe_value(const StoredType *type, Bytes bytes, bool descending)
{
	char *text = NULL;

	if (bytes.len == 0)
		return type->holds_empty ? "''" : "NULL";
	if (!type->is_array)
		text = describe_scalar(type, bytes, descending);
	return text ? text : bytes_to_hex(bytes);
}

/* Such as "('ann', 7)" or "bucket 3 ('ann', 7)".  Trailing NULLs are left out, as in the key. */
char *
describe_row_key(const Layout *layout, Bytes key)
{
	Bytes *parts = palloc(layout->key_length * sizeof(Bytes));
	StringInfoData out;
	Bytes rest;
	int count = row_key_split(layout, key, parts, &rest);

	while (count > 0 && parts[count - 1].len == 0 && rest.len == 0 && !layout->is_delimited)
		count--;
	initStringInfo(&out);
	if (layout->salt_buckets > 0 && key.len > 0)
		appendStringInfo(&out, "bucket %d ", key.data[0]);
	appendStringInfoChar(&out, '(');
	for (int i = 0; i < count; i++)
		appendStringInfo(
			&out, "%s%s", i > 0 ? ", " : "",
			describe_value(&layout->key[i]->type, parts[i], layout->key[i]->descending));
	if (rest.len > 0)
		appendStringInfo(&out, "%s%s", count > 0 ? ", " : "", bytes_to_hex(rest));
	appendStringInfoChar(&out, ')');
	return out.data;
}
