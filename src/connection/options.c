/*
 * options.c
 *		Reading the values of options.  Each reader refuses a value that it cannot read.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/guc.h"

#include "src/connection/option_spec.h"
#include "src/connection/options.h"
#include "src/encode/cell_object.h"
#include "src/encode/plain_type.h"
#include "src/hbase/schema.h"

#define DEFAULT_MASTER_PORT 16000
#define DEFAULT_THRIFT_PORT 9090

void
option_refuse_value(const char *name, const char *value, const char *advice)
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
		option_refuse_value(name, text, "Write true or false.");
	return value;
}

/* The value's place among those that the option may have. */
int
option_choice(List *options, const char *name, int otherwise)
{
	const char *const *choices = option_spec_find(name)->choices;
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
	option_refuse_value(name, text, psprintf("Write %s.", advice.data));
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
		option_refuse_value(name, text,
							"Write a control character in hex, such as '\\x09' for a tab.");
	if (text && !bytes_from_user_text(text, value))
		option_refuse_value(name, text, "After \\x, write two hexadecimal digits for each byte.");
	return text != NULL;
}

int
option_pad(List *options)
{
	Bytes pad = NO_BYTES;

	if (option_bytes(options, "pad", &pad) && pad.len != 1)
		option_refuse_value("pad", option_text(options, "pad"),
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
		option_refuse_value("versions", text, "Write a count, or all.");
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
		option_refuse_value("value_type", text,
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
		option_refuse_value(
			"hbase_table", text,
			"Write a name or namespace:name, of letters, digits, '_', '-' and '.'.");
	return table && strcmp(table_namespace(table), DEFAULT_NAMESPACE) == 0 ? pstrdup(name) : table;
}

/* Whether the option means nothing without hbase_table. */
bool
option_is_plain(const char *name)
{
	return option_spec_find(name) && (option_spec_find(name)->places & IF_PLAIN);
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
	const OptionSpec *spec = option_spec_find(name);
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
		option_refuse_value(
			name, option_text(options, name),
			is_duration ? "Write a time from 1ms to 24d, such as '500ms', '30s' or '2min'."
						: psprintf("Write a whole number from %d to %d.", spec->min, spec->max));
	return value;
}

/* Empty if the option is not set. */
List *
option_ordered_names(List *options, const char *name)
{
	const char *text = option_text(options, name);
	List *names = ordered_names_of_text(text);

	if (text && names == NIL)
		option_refuse_value(name, text, "List column names, such as 'customer_id, placed DESC'.");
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
		option_refuse_value(name, text, psprintf("Write %s or %s.", usual, other));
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
		option_refuse_value(names[config->bootstrap], hosts, problem);
	config->thrift_mode.framed =
		gateway_option_is(options, "thrift_transport", "buffered", "framed");
	config->thrift_mode.compact =
		gateway_option_is(options, "thrift_protocol", "binary", "compact");
}
