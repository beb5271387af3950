/*
 * check.c
 *		phx_check: each step of connecting to a server, and what to fix.
 */
#include "postgres.h"

#include "foreign/foreign.h"

#include "src/catalog/metadata.h"
#include "src/catalog/plain_table.h"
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
		add_finding(&check->findings, name, VERDICT_BAD, "%s: %s%s", error->message,
					error->detail ? as_sentence(error->detail) : "",
					error->hint ? error->hint : advice);
	return error == NULL;
}

static void
read_links(void *argument)
{
	Catalog *catalog = catalog_try_open(((Check *) argument)->client);

	if (catalog)
		catalog_list_children(catalog, (CatalogName){.table = bytes_of_string("CATALOG")}, 1,
							  catalog_children_witness(catalog));
}

static void
read_layouts(void *argument)
{
	definition_read_text(((Check *) argument)->client, "any");
}

/* Not every role needs these rights, so their lack is no fault. */
static void
try_right(void (*step)(void *), Check *check, const char *consequence)
{
	const ErrorData *error = error_of(step, check);

	if (error && error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE)
		add_finding(&check->findings, "rights", VERDICT_NONE, "%s", consequence);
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
		try_right(read_links, &check, "Writing Phoenix's tables needs READ on SYSTEM.CHILD_LINK.");
		try_right(read_layouts, &check, "Plain tables need READ on " LAYOUTS_TABLE ".");
		if (check.connection->tenant_id)
			add_finding(&check.findings, "tenant", VERDICT_NONE,
						"The role sees the tenant \"%s\", in just this letter case.",
						check.connection->tenant_id);
	}
	foreach(lc, check.findings)
	{
		const Finding *finding = lfirst(lc);

		result_add_texts(result, (char *[]){(char *) finding->step, verdicts[finding->verdict],
											finding->detail});
	}
	return (Datum) 0;
}
