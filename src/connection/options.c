/*
 * options.c
 *		Checking and reading options.  A value is checked by the code that later reads it.
 */
#include "postgres.h"

#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_user_mapping.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "src/connection/credentials.h"
#include "src/connection/options.h"
#include "src/encode/cell_object.h"
#include "src/encode/plain_type.h"
#include "src/hbase/schema.h"

#define DEFAULT_MASTER_PORT 16000
#define DEFAULT_THRIFT_PORT 9090
#define SPACES " \t\r\n"

enum
{
	ON_SERVER = 1 << 0,
	ON_MAPPING = 1 << 1,
	ON_TABLE = 1 << 2,
	ON_COLUMN = 1 << 3,
	ON_IMPORT = 1 << 4,
	IF_PLAIN = 1 << 5, /* only with hbase_table */
};

typedef enum OptionType
{
	OPTION_TEXT,
	OPTION_NAME, /* text that is not empty */
	OPTION_BOOL,
	OPTION_COUNT,
	OPTION_DURATION,
	OPTION_ORDERED_NAMES,
	OPTION_SEEDS,
	OPTION_CHOICE,
	OPTION_BYTES,
	OPTION_PAD,
	OPTION_VERSIONS,
	OPTION_VALUE_TYPE,
	OPTION_HBASE_TABLE,
} OptionType;

typedef struct OptionSpec
{
	const char *name;
	int places;
	OptionType type;
	int min;
	int max;
	const char *const *choices;
} OptionSpec;

static const char *const conflict_names[] = {"error", "update", NULL};
static const char *const layout_names[] = {"rows", "cells", NULL};
static const char *const on_delete_names[] = {"restrict", "cascade", NULL};
static const char *const source_names[] = {"phoenix", "hbase", NULL};

static const OptionSpec option_specs[] = {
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
};

static const struct
{
	int place;
	Oid catalog;
	const char *name;
} option_places[] = {
	{ON_SERVER, ForeignServerRelationId, "a server"},
	{ON_MAPPING, UserMappingRelationId, "a user mapping"},
	{ON_TABLE, ForeignTableRelationId, "a foreign table"},
	{ON_COLUMN, AttributeRelationId, "a column"},
	{ON_IMPORT, IMPORT_OPTIONS, "IMPORT FOREIGN SCHEMA"},
};

static const OptionSpec *
find_spec(const char *name)
{
	for (int i = 0; i < lengthof(option_specs); i++)
	{
		if (strcmp(option_specs[i].name, name) == 0)
			return &option_specs[i];
	}
	return NULL;
}

static void
report_bad_value(const char *name, const char *value, const char *advice)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for option \"%s\": \"%s\"", name, value), errhint("%s", advice));
}

/* NULL if the option is not set. */
char *
option_text(List *options, const char *name)
{
	ListCell *lc;

	foreach(lc, options)
	{
		DefElem *option = lfirst(lc);

		if (strcmp(option->defname, name) == 0)
			return defGetString(option);
	}
	return NULL;
}

static char *
trimmed(const char *text)
{
	return bytes_to_string(bytes_trim_end(bytes_of_string(text + strspn(text, SPACES)), ' '));
}

/* Without spaces around it.  NULL if it is not set. */
char *
option_trimmed(List *options, const char *name)
{
	const char *text = option_text(options, name);

	return text ? trimmed(text) : NULL;
}

bool
option_bool(List *options, const char *name, bool otherwise)
{
	const char *text = option_text(options, name);
	bool value = otherwise;

	if (text && !parse_bool(trimmed(text), &value))
		report_bad_value(name, text, "Write true or false.");
	return value;
}

/* The value's place among those that the option may have. */
int
option_choice(List *options, const char *name, int otherwise)
{
	const char *const *choices = find_spec(name)->choices;
	const char *text = option_text(options, name);
	StringInfoData advice;

	if (text == NULL)
		return otherwise;
	initStringInfo(&advice);
	for (int i = 0; choices[i]; i++)
	{
		if (pg_strcasecmp(trimmed(text), choices[i]) == 0)
			return i;
		appendStringInfo(&advice, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	report_bad_value(name, text, psprintf("Write %s.", advice.data));
	return otherwise;
}

ConflictRule
option_on_conflict(List *options)
{
	return option_choice(options, "on_conflict", 0) == 0 ? CONFLICT_ERROR : CONFLICT_UPDATE;
}

/* Text, or hex after \x.  False if the option is not set. */
bool
option_bytes(List *options, const char *name, Bytes *value)
{
	const char *text = option_text(options, name);

	if (text && strlen(text) == 2 && text[0] == '\\' && strchr("0nrt", text[1]))
		report_bad_value(name, text,
						 "Write a control character in hex, such as '\\x09' for a tab.");
	if (text && !bytes_from_user_text(text, value))
		report_bad_value(name, text, "After \\x, write two hexadecimal digits for each byte.");
	return text != NULL;
}

int
option_pad(List *options)
{
	Bytes pad = NO_BYTES;

	if (option_bytes(options, "pad", &pad) && pad.len != 1)
		report_bad_value("pad", option_text(options, "pad"),
						 "Write one byte, such as ' ' or '\\x00'.");
	return pad.len == 1 ? pad.data[0] : DEFAULT_PAD;
}

int
option_versions(List *options)
{
	const char *text = option_text(options, "versions");

	if (text && pg_strcasecmp(trimmed(text), "all") == 0)
		return PG_INT32_MAX;
	if (text && text[strspn(text, "0123456789" SPACES)] != '\0')
		report_bad_value("versions", text, "Write a count, or all.");
	return option_number(options, "versions", 1);
}

/* InvalidOid if it is not set. */
Oid
option_value_type(List *options)
{
	const char *text = option_text(options, "value_type");
	Oid type =
		text ? DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(trimmed(text))))
			 : InvalidOid;

	if (text && !object_value_type_is_valid(type))
		report_bad_value("value_type", text,
						 "Write text, bytea, boolean, jsonb or a numeric type.");
	return type;
}

/* As HBase spells it, which leaves out the default namespace; NULL if it is not set. */
char *
option_hbase_table(List *options)
{
	const char *text = option_text(options, "hbase_table");
	char *table = text ? bytes_to_string(name_to_utf8(trimmed(text))) : NULL;
	const char *name = table ? table_qualifier(table) : NULL;
	bool is_valid =
		name && name[0] != '\0' && name[0] != '.' && name[0] != '-' && name != table + 1;

	for (const char *c = table; is_valid && *c; c++)
		is_valid = IS_HIGHBIT_SET(*c) || isalnum((unsigned char) *c) || *c == '_' ||
				   c + 1 == name || (c >= name && strchr(".-", *c));
	if (text && !is_valid)
		report_bad_value("hbase_table", text,
						 "Write a name or namespace:name, of letters, digits, '_', '-' and '.'.");
	return table && strcmp(table_namespace(table), DEFAULT_NAMESPACE) == 0 ? pstrdup(name) : table;
}

/* Whether the option means nothing without hbase_table. */
bool
option_is_plain(const char *name)
{
	return find_spec(name) && (find_spec(name)->places & IF_PLAIN);
}

/* Whether it says how a plain table's rows are stored. */
bool
option_shapes_layout(const char *name)
{
	return option_is_plain(name) || strcmp(name, "family") == 0 ||
		   strcmp(name, "primary_key") == 0 || strcmp(name, "salt_buckets") == 0;
}

/* Whether a table with these takes its layout from them, and not from Phoenix. */
bool
options_make_plain(List *options)
{
	return option_text(options, "hbase_table") || option_text(options, "parent");
}

/* A foreign table's options, followed by its server's. */
List *
options_of_table(Oid relid)
{
	ForeignTable *table = GetForeignTable(relid);

	return list_concat(table->options, GetForeignServer(table->serverid)->options);
}

/* A count, or a duration in milliseconds. */
int
option_number(List *options, const char *name, int otherwise)
{
	const OptionSpec *spec = find_spec(name);
	const char *text = option_text(options, name);
	bool is_duration = spec->type == OPTION_DURATION;
	int value = otherwise;

	if (text == NULL)
		return value;

	/* A bare number could mean seconds, as in libpq, or milliseconds, as in the server. */
	if (is_duration && text[strspn(text, "0123456789." SPACES)] == '\0')
		text = psprintf("%ss", text);
	if (!parse_int(asc_tolower(text, strlen(text)), &value, is_duration ? GUC_UNIT_MS : 0, NULL) ||
		value < spec->min || value > spec->max || (!is_duration && strchr(text, '.')))
		report_bad_value(
			name, option_text(options, name),
			is_duration ? "Write a time from 1ms to 24d, such as '500ms', '30s' or '2min'."
						: psprintf("Write a whole number from %d to %d.", spec->min, spec->max));
	return value;
}

/* Reads an SQL identifier and the spaces around it.  NULL if there is none. */
static char *
take_identifier(const char **at)
{
	const char *text = *at + strspn(*at, SPACES);
	int length = (int) strcspn(text, ",\"" SPACES);
	StringInfoData name;

	initStringInfo(&name);
	appendStringInfoString(&name, downcase_truncate_identifier(text, length, false));
	text += length;
	while (length == 0 && *text == '"')
	{
		const char *end = strchr(text + 1, '"');

		if (end == NULL)
			return NULL;
		appendBinaryStringInfo(&name, text + 1, (int) (end - text) - (end[1] != '"'));
		text = end + 1;
	}
	*at = text + strspn(text, SPACES);
	return name.len > 0 ? name.data : NULL;
}

/* A list of OrderedName, empty if the text is NULL or no such list. */
List *
ordered_names_of_text(const char *text)
{
	const char *at = text;
	List *names = NIL;

	while (at != NULL)
	{
		OrderedName *entry = palloc(sizeof(OrderedName));
		const char *order;

		entry->name = take_identifier(&at);
		order = take_identifier(&at);
		entry->descending = order && strcmp(order, "desc") == 0;
		if (entry->name == NULL || (order && !entry->descending && strcmp(order, "asc") != 0) ||
			(*at != ',' && *at != '\0'))
			return NIL;
		names = lappend(names, entry);
		at = *at == ',' && at[1 + strspn(at + 1, SPACES)] != '\0' ? at + 1 : NULL;
	}
	return names;
}

/* Empty if the option is not set. */
List *
option_ordered_names(List *options, const char *name)
{
	const char *text = option_text(options, name);
	List *names = ordered_names_of_text(text);

	if (text && names == NIL)
		report_bad_value(name, text, "List column names, such as 'customer_id, placed DESC'.");
	return names;
}

/* Whether an option of the gateway's mode has the second of its two values. */
static bool
gateway_option_is(List *options, const char *name, const char *usual, const char *other)
{
	const char *text = option_text(options, name);

	if (text && option_text(options, "thrift") == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"%s\" needs the option \"thrift\"", name));
	if (text == NULL || pg_strcasecmp(trimmed(text), usual) == 0)
		return false;
	if (pg_strcasecmp(trimmed(text), other) != 0)
		report_bad_value(name, text, psprintf("Write %s or %s.", usual, other));
	return true;
}

/* Sets where the client starts to look for the cluster, and how it speaks there. */
void
option_seeds(List *options, HBaseConfig *config)
{
	static const char *const names[] = {[BOOTSTRAP_ZOOKEEPER] = "zookeeper",
										[BOOTSTRAP_MASTERS] = "masters",
										[BOOTSTRAP_THRIFT] = "thrift"};
	const char *problem;
	const char *hosts;
	int given = 0;

	for (int i = 0; i < lengthof(names); i++)
	{
		if (option_text(options, names[i]) && given++ == 0)
			config->bootstrap = (Bootstrap) i;
	}
	if (given != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a server needs exactly one of the options \"zookeeper\", \"masters\" and "
					   "\"thrift\""),
				errhint("For example, write OPTIONS (zookeeper 'zk1,zk2,zk3:2181')."));
	hosts = option_text(options, names[config->bootstrap]);
	if (config->bootstrap == BOOTSTRAP_ZOOKEEPER)
		problem = quorum_parse(hosts, &config->seeds, &config->znode_parent);
	else
		problem = address_list_parse(hosts,
									 config->bootstrap == BOOTSTRAP_THRIFT ? DEFAULT_THRIFT_PORT
																		   : DEFAULT_MASTER_PORT,
									 &config->seeds);
	if (problem)
		report_bad_value(names[config->bootstrap], hosts, problem);
	config->thrift_mode.framed =
		gateway_option_is(options, "thrift_transport", "buffered", "framed");
	config->thrift_mode.compact =
		gateway_option_is(options, "thrift_protocol", "binary", "compact");
}

static char *
hint_for_unknown_option(const char *name, int place)
{
	const OptionSpec *elsewhere = find_spec(name);
	int length = (int) strnlen(name, NAMEDATALEN);
	char *folded = asc_tolower(name, length);
	int best_distance = length / 2 + 1;
	const char *nearest = NULL;
	StringInfoData valid;

	for (int i = 0; elsewhere && i < lengthof(option_places); i++)
	{
		if (elsewhere->places & option_places[i].place)
			return psprintf("That is an option of %s.", option_places[i].name);
	}

	initStringInfo(&valid);
	for (int i = 0; i < lengthof(option_specs); i++)
	{
		const char *candidate = option_specs[i].name;
		int distance =
			varstr_levenshtein(folded, length, candidate, (int) strlen(candidate), 1, 1, 1, true);

		if ((option_specs[i].places & place) == 0)
			continue;
		appendStringInfo(&valid, "%s%s", valid.len > 0 ? ", " : "", candidate);

		/* "schema" is far from "schema_name" by edits, but not by intent. */
		if (strstr(candidate, folded) || strstr(folded, candidate))
			distance = Min(distance, 2);
		if (distance < best_distance)
		{
			best_distance = distance;
			nearest = candidate;
		}
	}
	if (nearest)
		return psprintf("Perhaps you meant the option \"%s\".", nearest);
	return valid.len > 0 ? psprintf("Valid options in this context are: %s.", valid.data)
						 : "There are no valid options in this context.";
}

static void
check_value(const OptionSpec *spec, List *options)
{
	if (spec->type == OPTION_NAME && option_text(options, spec->name)[0] == '\0')
		report_bad_value(spec->name, "", "Give a name, or leave the option out.");
	else if (spec->type == OPTION_BOOL)
		option_bool(options, spec->name, false);
	else if (spec->type == OPTION_COUNT || spec->type == OPTION_DURATION)
		option_number(options, spec->name, 0);
	else if (spec->type == OPTION_ORDERED_NAMES)
		option_ordered_names(options, spec->name);
	else if (spec->type == OPTION_CHOICE)
		option_choice(options, spec->name, 0);
	else if (spec->type == OPTION_BYTES)
		option_bytes(options, spec->name, &(Bytes){0});
	else if (spec->type == OPTION_PAD)
		option_pad(options);
	else if (spec->type == OPTION_VERSIONS)
		option_versions(options);
	else if (spec->type == OPTION_VALUE_TYPE)
		option_value_type(options);
	else if (spec->type == OPTION_HBASE_TABLE)
		option_hbase_table(options);
}

static void
check_kind_of_table(List *options, const char *name)
{
	bool is_plain = options_make_plain(options);
	bool is_child = option_text(options, "parent") != NULL;

	if (is_child &&
		strstr(" hbase_table salt_buckets key_separator layout versions ", psprintf(" %s ", name)))
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" cannot be combined with \"parent\"", name),
				errdetail("A child is stored in the rows of its parent."));
	if (!is_child && strcmp(name, "on_delete") == 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"on_delete\" needs the option \"parent\""),
				errhint("Set it on the child."));
	if (!is_plain && (option_is_plain(name) || strcmp(name, "family") == 0))
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" of a table needs the option \"hbase_table\"", name),
				errdetail("A Phoenix table's layout comes from Phoenix's catalog."));
	if (is_plain && (strcmp(name, "schema_name") == 0 || strcmp(name, "table_name") == 0))
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("option \"%s\" cannot be combined with \"%s\"", name,
					   is_child ? "parent" : "hbase_table"),
				errhint("Give a namespace as in hbase_table 'namespace:name'."));
}

/* Checks all the options of one object, which is in "catalog". */
void
options_validate(List *options, Oid catalog)
{
	HBaseConfig config;
	int place = 0;
	ListCell *lc;

	for (int i = 0; i < lengthof(option_places); i++)
	{
		if (option_places[i].catalog == catalog)
			place = option_places[i].place;
	}
	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;
		const OptionSpec *spec = find_spec(name);

		if (spec == NULL || (spec->places & place) == 0)
			ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
					errmsg("invalid option \"%s\"", name),
					errhint("%s", hint_for_unknown_option(name, place)));
		check_value(spec, options);
		if (place == ON_TABLE)
			check_kind_of_table(options, name);
	}

	/* Even one with no options, since it would hide that of PUBLIC. */
	if (place == ON_MAPPING && !superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("only a superuser may create or alter a user mapping of phx_fdw"),
				errdetail("HBase believes whatever name it is given."));
	if (place == ON_SERVER)
	{
		option_seeds(options, &config);
		credentials_validate_server(options);
	}
}
