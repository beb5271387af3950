/*
 * fuzz.h
 *		Fuzz targets, which run inside a backend.
 */
#ifndef PHX_FUZZ_H
#define PHX_FUZZ_H

#include "nodes/pg_list.h"

#include "src/base/row.h"

/* For a function that sanitize.mk lists: the library calls wrap_NAME, which may call real_NAME. */
#define WRAP(name)                                                                                 \
	extern __typeof__(name) real_##name __asm__("__real_" #name);                                  \
	extern __typeof__(name) wrap_##name __asm__("__wrap_" #name)

/* An input's first byte chooses a subject, such as a type, a table or a statement. */
typedef struct FuzzTarget
{
	const char *name;

	/* Makes a subject's state from its text, and may add seeds.  If NULL, the text is the state. */
	void *(*prepare)(const char *subject, List **seeds);

	/* Runs in a subtransaction, and may raise any error but an internal one. */
	void (*run)(void *state, Bytes input);

	/* If set, the transaction is committed after each run, and then this is called. */
	void (*after_commit)(void);
} FuzzTarget;

extern const FuzzTarget frames_target;
extern const FuzzTarget thrift_target;
extern const FuzzTarget sasl_target;
extern const FuzzTarget values_target;
extern const FuzzTarget rows_target;
extern const FuzzTarget index_entries_target;
extern const FuzzTarget dialect_target;
extern const FuzzTarget stored_json_target;
extern const FuzzTarget texts_target;
extern const FuzzTarget replies_target;
extern const FuzzTarget read_rows_target;

/* driver.c */
extern void fuzz_fail(const char *format, ...) pg_attribute_printf(1, 2);
extern bool fuzz_try(const FuzzTarget *target, void *state, Bytes input);
extern Oid fuzz_relation(const char *name);

/* row_format.c */
extern Row *row_of_input(Bytes input);
extern Bytes input_of_row(const Row *row);

#endif
