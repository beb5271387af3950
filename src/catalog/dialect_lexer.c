/*
 * dialect_lexer.c
 *		The tokens of Phoenix's SQL.
 *
 * PostgreSQL's scanner would not do: it folds names the other way, has other reserved words, and
 * reads backslashes differently.
 */
#include "postgres.h"

#include <ctype.h>

#include "lib/stringinfo.h"
#include "utils/formatting.h"

#include "src/base/bytes.h"
#include "src/catalog/dialect_lexer.h"

void
report_unsupported_sql(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot evaluate \"%s\" in Phoenix's SQL", what),
			errhint("For a view, read its table and filter in PostgreSQL. For a DEFAULT, leave the "
					"column out of the query."));
}

static void
append_escape(StringInfo text, char escaped)
{
	static const char letters[] = "nrtbf";
	const char *letter = strchr(letters, escaped);

	/* Before any other character, a backslash stands for itself. */
	if (letter == NULL && strchr("\"'\\", escaped) == NULL)
		appendStringInfoChar(text, '\\');
	appendStringInfoChar(text, letter ? "\n\r\t\b\f"[letter - letters] : escaped);
}

static const char *
scan_quoted(Lexer *lexer, const char *at)
{
	char quote = *at++;
	StringInfoData text;

	initStringInfo(&text);
	for (; *at != quote || at[1] == quote; at++)
	{
		if (*at == '\0')
			report_unsupported_sql(lexer->rest);
		if (quote == '\'' && *at == '\\' && at[1] != '\0')
			append_escape(&text, *++at);
		else
			appendStringInfoChar(&text, *at == quote ? *at++ : *at);
	}
	lexer->kind = quote == '"' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
	lexer->text = text.data;
	return at + 1;
}

static const char *
scan_number(const char *at)
{
	at += strspn(at, "0123456789.");
	if (*at == 'E' || *at == 'e')
	{
		at += at[1] == '+' || at[1] == '-' ? 2 : 1;
		at += strspn(at, "0123456789");
	}
	return at;
}

static bool
is_word_byte(char byte)
{
	return isalnum((unsigned char) byte) || byte == '_' || IS_HIGHBIT_SET(byte);
}

/* Returns the current token's text, and moves on to the next. */
char *
lexer_take(Lexer *lexer)
{
	const char *start = lexer->rest + strspn(lexer->rest, SPACES);
	const char *end = start;
	char *taken = lexer->text;

	if (*start == '\'' || *start == '"')
	{
		lexer->rest = scan_quoted(lexer, start);
		return taken;
	}

	if (*start == '\0')
		lexer->kind = TOKEN_END;
	else if (isdigit((unsigned char) *start))
	{
		lexer->kind = TOKEN_NUMBER;
		end = scan_number(start);
	}
	else if (is_word_byte(*start))
	{
		lexer->kind = TOKEN_WORD;
		while (is_word_byte(*end))
			end++;
	}
	else
	{
		lexer->kind = TOKEN_SYMBOL;
		end += Max(strspn(start, "<>=!|"), 1);
	}
	lexer->text = asc_toupper(start, end - start);
	lexer->rest = end;
	return taken;
}

void
lexer_start(Lexer *lexer, const char *sql)
{
	*lexer = (Lexer){sql};
	lexer_take(lexer);
}

/* Whether the current token is this keyword or symbol. */
bool
lexer_at(const Lexer *lexer, const char *text)
{
	return (lexer->kind == TOKEN_WORD || lexer->kind == TOKEN_SYMBOL) &&
		   strcmp(lexer->text, text) == 0;
}

bool
lexer_accept(Lexer *lexer, const char *text)
{
	if (!lexer_at(lexer, text))
		return false;
	lexer_take(lexer);
	return true;
}

void
lexer_expect(Lexer *lexer, const char *text)
{
	if (!lexer_accept(lexer, text))
		report_unsupported_sql(lexer->text);
}
