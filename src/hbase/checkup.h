/*
 * checkup.h
 *		Walking through the steps of connecting, and saying how each went.
 */
#ifndef PHX_CHECKUP_H
#define PHX_CHECKUP_H

#include "src/hbase/client.h"

typedef enum Verdict
{
	VERDICT_GOOD,
	VERDICT_BAD,
	VERDICT_NONE, /* the step does not apply */
} Verdict;

typedef struct Finding
{
	const char *step;
	Verdict verdict;
	char *detail;
} Finding;

extern char *as_sentence(const char *text);
extern void add_finding(List **findings, const char *step, Verdict verdict, const char *format, ...)
	pg_attribute_printf(4, 5);
extern HBaseClient *hbase_check(const HBaseConfig *config, List **findings);

#endif
