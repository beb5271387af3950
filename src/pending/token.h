/*
 * token.h
 *		Values of ctid that stand for a row as a scan read it.
 */
#ifndef PHX_TOKEN_H
#define PHX_TOKEN_H

#include "storage/itemptr.h"

#include "src/base/row.h"

extern int token_add_issuer(void *issuer);
extern void token_issue(int issuer, Row row, ItemPointer token);
extern void *token_redeem(ItemPointer token, Row *row);

#endif
