/*
 * check.c
 *		phx_check: each step of connecting to a server, and what to fix.
 */
#include "postgres.h"

#include "foreign/foreign.h"

#include "src/catalog/metadata.h"
#include "src/commands/access.h"
#include "src/commands/attempt.h"
#include "src/commands/result.h"
#include "src/hbase/checkup.h"

PG_FUNCTION_INFO_V1(phx_check);

#define CATALOG_STEP "phoenix catalog"

typedef struct Check
{
	Oid server;
	Connection *connection;
	HBaseClient *client;
	const char *version;
	List *findings;
} Check;

static void
read_options(void *argument)
{
	Check *check = argument;

	check->connection = connection_get(check->server, GetUserId());
}

static void
ask_version(void *argument)
{
	Check *check = argument;
	const Catalog *catalog = catalog_try_open(check->client);

	check->version = catalog ? phoenix_version(catalog) : NULL;
}

static void
read_catalog(void *argument)
{
	Check *check = argument;
	Catalog *catalog = catalog_try_open(check->client);

	if (catalog == NULL)
	{
		add_finding(&check->findings, CATALOG_STEP, VERDICT_NONE,
					"There is none, so tables need the option \"hbase_table\".");
		return;
	}
	catalog_declares_schema(catalog, bytes_of_string("SYSTEM"));
	add_finding(&check->findings, CATALOG_STEP, VERDICT_GOOD, "%s can be read%s.",
				catalog->entries_table,
				check->version ? psprintf("; Phoenix %s", check->version) : "");
}

/* The error of a step, or NULL.  One that is meant to stop the statement still does. */
static ErrorData *
error_of(void (*step)(void *), Check *check)
{
	ErrorData *error = catch_error(step, check);

	if (error && (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION ||
				  ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_TRANSACTION_ROLLBACK))
		ReThrowError(error);
	return error;
}

static bool
run_step(const char *name, void (*step)(void *), Check *check, const char *advice)
{
	const ErrorData *error = error_of(step, check);

	if (error)
		add_finding(&check->findings, name, VERDICT_BAD, "%s: %s %s", error->message,
					error->detail ? error->detail : "", error->hint ? error->hint : advice);
	return error == NULL;
}

Datum
phx_check(PG_FUNCTION_ARGS)
{
	static char *const verdicts[] = {
		[VERDICT_GOOD] = "true", [VERDICT_BAD] = "false", [VERDICT_NONE] = NULL};
	ReturnSetInfo *result = result_begin(fcinfo);
	Check check = {server_for_using(NameStr(*PG_GETARG_NAME(0)))};
	ListCell *lc;

	if (run_step("options", read_options, &check, "Correct the server or the user mapping."))
		check.client = hbase_check(&check.connection->client->config, &check.findings);
	if (check.client)
	{
		/* Calling a coprocessor may take a right that queries do not need. */
		error_of(ask_version, &check);
		run_step(CATALOG_STEP, read_catalog, &check,
				 "Phoenix's tables need the right to read its catalog.");
	}
	foreach(lc, check.findings)
	{
		const Finding *finding = lfirst(lc);

		result_add_texts(result, (char *[]){(char *) finding->step, verdicts[finding->verdict],
											finding->detail});
	}
	return (Datum) 0;
}
