/*
 * describe.h
 *		Stored values and row keys as people read them, in plans and messages.
 */
#ifndef PHX_DESCRIBE_H
#define PHX_DESCRIBE_H

#include "src/encode/layout.h"

extern char *describe_text(Bytes text);
extern char *describe_cell(const Cell *cell);
extern char *describe_value(const StoredType *type, Bytes bytes, bool descending);
extern char *describe_row_key(const Layout *layout, Bytes key);

#endif
