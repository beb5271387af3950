/*
 * option_spec.c
 *		The table of options.
 */
#include "postgres.h"

#include "src/base/row.h"
#include "src/connection/credentials.h"
#include "src/connection/option_spec.h"
#include "src/encode/plain_type.h"

static const char *const conflict_names[] = {"error", "update", NULL};
static const char *const layout_names[] = {"rows", "cells", NULL};
static const char *const on_delete_names[] = {"restrict", "cascade", NULL};
static const char *const source_names[] = {"phoenix", "hbase", NULL};

const OptionSpec option_specs[] = {
	{"zookeeper", ON_SERVER, OPTION_SEEDS},
	{"masters", ON_SERVER, OPTION_SEEDS},
	{"thrift", ON_SERVER, OPTION_SEEDS},
	{"thrift_transport", ON_SERVER, OPTION_SEEDS},
	{"thrift_protocol", ON_SERVER, OPTION_SEEDS},
	{"kerberos_service", ON_SERVER, OPTION_NAME},
	{"kerberos_protection", ON_SERVER, OPTION_CHOICE, .choices = protection_names},
	{"sslmode", ON_SERVER, OPTION_CHOICE, .choices = tls_mode_names},
	{"sslrootcert", ON_SERVER, OPTION_NAME},
	{"connect_timeout", ON_SERVER, OPTION_DURATION, 1, PG_INT32_MAX},
	{"operation_timeout", ON_SERVER, OPTION_DURATION, 1, PG_INT32_MAX},
	{"max_requests", ON_SERVER | ON_TABLE, OPTION_COUNT, 1, 256},
	{"cache_blocks", ON_SERVER | ON_TABLE, OPTION_BOOL},
	{"updatable", ON_SERVER | ON_TABLE, OPTION_BOOL},
	{"truncatable", ON_SERVER | ON_TABLE, OPTION_BOOL},
	{"on_conflict", ON_TABLE, OPTION_CHOICE, .choices = conflict_names},
	{"user", ON_MAPPING, OPTION_NAME},
	{"principal", ON_MAPPING, OPTION_NAME},
	{"keytab", ON_MAPPING, OPTION_NAME},
	{"sslcert", ON_MAPPING, OPTION_NAME},
	{"sslkey", ON_MAPPING, OPTION_NAME},
	{"tenant_id", ON_MAPPING, OPTION_NAME},
	{"schema_name", ON_TABLE, OPTION_TEXT},
	{"table_name", ON_TABLE, OPTION_NAME},
	{"primary_key", ON_TABLE, OPTION_ORDERED_NAMES},
	{"salt_buckets", ON_TABLE, OPTION_COUNT, 0, 256},
	{"column_name", ON_COLUMN, OPTION_NAME},
	{"family", ON_TABLE | ON_COLUMN, OPTION_NAME},
	{"hbase_table", ON_TABLE, OPTION_HBASE_TABLE},
	{"parent", ON_TABLE, OPTION_NAME},
	{"on_delete", ON_TABLE, OPTION_CHOICE, .choices = on_delete_names},
	{"encoding", ON_TABLE | ON_COLUMN | IF_PLAIN, OPTION_CHOICE, .choices = encoding_names},
	{"key_separator", ON_TABLE | IF_PLAIN, OPTION_BYTES},
	{"layout", ON_TABLE | IF_PLAIN, OPTION_CHOICE, .choices = layout_names},
	{"versions", ON_TABLE | IF_PLAIN, OPTION_VERSIONS, 1, PG_INT32_MAX},
	{"qualifier", ON_COLUMN | IF_PLAIN, OPTION_BYTES},
	{"qualifier_prefix", ON_COLUMN | IF_PLAIN, OPTION_BYTES},
	{"value_type", ON_COLUMN | IF_PLAIN, OPTION_VALUE_TYPE},
	{"width", ON_COLUMN | IF_PLAIN, OPTION_COUNT, 1, MAX_ROW_KEY_LENGTH},
	{"pad", ON_COLUMN | IF_PLAIN, OPTION_PAD},
	{"timestamp_of", ON_COLUMN | IF_PLAIN, OPTION_NAME},
	{"import_collate", ON_IMPORT, OPTION_BOOL},
	{"source", ON_IMPORT, OPTION_CHOICE, .choices = source_names},
	{NULL},
};

/* NULL if there is no such option. */
const OptionSpec *
option_spec_find(const char *name)
{
	for (const OptionSpec *spec = option_specs; spec->name; spec++)
	{
		if (strcmp(spec->name, name) == 0)
			return spec;
	}
	return NULL;
}
