/*
 * row_format.c
 *		A row as a fuzzer's input: the key, then each cell's family, qualifier, value and time.
 *
 * Separators stand between them in place of lengths, so that a mutation can resize any one.
 */
#include "postgres.h"

#include "src/hbase/cell_type.h"
#include "test/fuzz/fuzz.h"

#define SEPARATOR "<|>"

/* A copy, so that ASan knows where it ends. */
static Bytes
take_field(Bytes *input)
{
	const uint8 *end =
		input->len > 0 ? memmem(input->data, input->len, SEPARATOR, strlen(SEPARATOR)) : NULL;
	int length = end ? (int) (end - input->data) : input->len;
	Bytes field = bytes_copy(bytes_slice(*input, 0, length));

	*input = bytes_slice(*input, length + (int) strlen(SEPARATOR), input->len);
	return field;
}

/* As any row that a reader hands out, it has a key and a cell. */
Row *
row_of_input(Bytes input)
{
	Row *row = palloc0(sizeof(Row));

	row->key = take_field(&input);
	row->key = bytes_padded(row->key, Max(row->key.len, 1), 0);
	row->cells = palloc(0);
	do
	{
		Cell cell = {0};
		Bytes time;

		cell.family = take_field(&input);
		cell.qualifier = take_field(&input);
		cell.value = take_field(&input);
		time = take_field(&input);
		cell.timestamp = time_of_cell((int64) read_big_endian(time.data, Min(time.len, 8)));
		cell.kind = time.len > 8 ? time.data[8] % (CELL_FAMILY_VERSION_DELETED + 1) : CELL_VALUE;
		row->cells = repalloc(row->cells, (row->ncells + 1) * sizeof(Cell));
		row->cells[row->ncells++] = cell;
	} while (input.len > 0);
	row_sort_cells(row);
	return row;
}

static void
append_field(StringInfo out, Bytes field)
{
	append_bytes(out, field);
	appendStringInfoString(out, SEPARATOR);
}

Bytes
input_of_row(const Row *row)
{
	StringInfoData out;

	initStringInfo(&out);
	append_field(&out, row->key);
	for (const Cell *cell = row->cells; cell < row->cells + row->ncells; cell++)
	{
		append_field(&out, cell->family);
		append_field(&out, cell->qualifier);
		append_field(&out, cell->value);
		append_big_endian(&out, cell->timestamp, 8);
		append_big_endian(&out, cell->kind, 1);
		append_field(&out, NO_BYTES);
	}
	return bytes_of_buffer(&out);
}
