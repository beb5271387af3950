/*
 * main.c
 *		Runs the unit test that its argument names.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "test/unit/unit.h"

#define MAX_KEY_PARTS 32

/* All that CHECK_FOR_INTERRUPTS needs of the server. */
volatile sig_atomic_t InterruptPending = false;

void
ProcessInterrupts(void)
{
}

void
fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
	exit(1);
}

/* The same sequence on every machine. */
int
random_below(int limit)
{
	static unsigned short state[3] = {1, 2, 3};

	return (int) (nrand48(state) % limit);
}

/* With no spare byte behind it, so that the sanitizer sees any overrun. */
Bytes
exact_copy(Bytes bytes)
{
	return bytes.len > 0 ? bytes_make(memcpy(palloc(bytes.len), bytes.data, bytes.len), bytes.len)
						 : NO_BYTES;
}

Bytes
random_letters(int shortest)
{
	return bytes_padded(NO_BYTES, shortest + random_below(4), 'a' + random_below(26));
}

Bytes
damaged(const StringInfoData *buffer)
{
	static const uint8 awkward[] = {0x00, 0x01, 0x7F, 0x80, 0xFF};
	Bytes bytes =
		exact_copy(bytes_slice(bytes_of_buffer(buffer), 0, buffer->len - random_below(4) / 3));

	for (int i = random_below(3); i >= 0 && bytes.len > 0; i--)
		((uint8 *) bytes.data)[random_below(bytes.len)] =
			random_below(2) ? awkward[random_below(lengthof(awkward))] : random_below(256);
	return bytes;
}

bool
is_within(Bytes part, Bytes whole)
{
	return part.len == 0 || (part.len > 0 && part.data >= whole.data &&
							 part.data + part.len <= whole.data + whole.len);
}

void
add_key_part(Layout *layout, const char *type, bool descending)
{
	LayoutColumn *part = palloc0(sizeof(LayoutColumn));

	EXPECT(stored_type_parse(type, &part->type) && layout->key_length < MAX_KEY_PARTS);
	part->descending = descending;
	part->key_position = layout->key_length;
	if (layout->key == NULL)
		layout->key = palloc(MAX_KEY_PARTS * sizeof(LayoutColumn *));
	layout->key[layout->key_length++] = part;
}

int
main(int argc, char **argv)
{
	EXPECT(argc == 2);
	if (strcmp(argv[1], "key_sets") == 0)
		test_key_sets();
	else if (strcmp(argv[1], "parsers") == 0)
		test_parsers();
	else if (strcmp(argv[1], "thrift_replies") == 0)
		test_thrift_replies();
	else
	{
		EXPECT(strcmp(argv[1], "rebuild") == 0);
		rebuild_stored_bytes();
	}
	return 0;
}
