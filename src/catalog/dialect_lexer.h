/*
 * dialect_lexer.h
 *		The tokens of Phoenix's SQL.
 */
#ifndef PHX_DIALECT_LEXER_H
#define PHX_DIALECT_LEXER_H

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_WORD, /* a keyword or a bare name, in upper case */
	TOKEN_QUOTED_NAME,
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_SYMBOL,
} TokenKind;

typedef struct Lexer
{
	const char *rest;
	TokenKind kind; /* of the token that is next to be taken */
	char *text;
} Lexer;

extern void lexer_start(Lexer *lexer, const char *sql);
extern char *lexer_take(Lexer *lexer);
extern bool lexer_at(const Lexer *lexer, const char *text);
extern bool lexer_accept(Lexer *lexer, const char *text);
extern void lexer_expect(Lexer *lexer, const char *text);
extern void report_unsupported_sql(const char *what) __attribute__((noreturn));

#endif
