/*
 * dialect_expr.h
 *		PostgreSQL expressions that mean what Phoenix's operators and functions mean.
 */
#ifndef PHX_DIALECT_EXPR_H
#define PHX_DIALECT_EXPR_H

#include "parser/parse_node.h"

extern Node *dialect_string(const char *text);
extern Node *dialect_typed_literal(Oid type, const char *text);
extern Node *dialect_number(const char *text);
extern Node *dialect_cast(ParseState *pstate, Node *value, Oid type);
extern Node *dialect_operator(ParseState *pstate, const char *name, Node *left, Node *right);
extern Node *dialect_like(ParseState *pstate, Node *text, Node *pattern);
extern Node *dialect_function(ParseState *pstate, const char *name, List *arguments);
extern Node *dialect_server_function(ParseState *pstate, const char *name, List *arguments);
extern Node *dialect_array(ParseState *pstate, List *elements);

#endif
