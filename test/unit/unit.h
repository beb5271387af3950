/*
 * unit.h
 *		What the tests of the code that builds without the server share.
 */
#ifndef PHX_UNIT_H
#define PHX_UNIT_H

#include "src/encode/layout.h"

#define EXPECT(condition) ((condition) ? (void) 0 : fail(__FILE__, __LINE__, #condition))

extern void fail(const char *file, int line, const char *condition) __attribute__((noreturn));
extern int random_below(int limit);
extern Bytes exact_copy(Bytes bytes);
extern Bytes random_letters(int shortest);
extern Bytes damaged(const StringInfoData *buffer);
extern bool is_within(Bytes part, Bytes whole);
extern void add_key_part(Layout *layout, const char *type, bool descending);

extern void test_key_sets(void);
extern void test_parsers(void);
extern void test_thrift_replies(void);
extern void rebuild_stored_bytes(void);

#endif
