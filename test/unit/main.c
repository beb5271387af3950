/*
 * main.c
 *		Runs the unit test that its argument names.
 */
#include "postgres.h"

#include "test/unit/unit.h"

#define MAX_KEY_PARTS 32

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
	else
	{
		EXPECT(strcmp(argv[1], "rebuild") == 0);
		rebuild_stored_bytes();
	}
	return 0;
}
