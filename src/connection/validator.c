/*
 * validator.c
 *		Checking an object's options.  A value is checked by the code that later reads it.
 */
#include "postgres.h"

#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_user_mapping.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "src/connection/credentials.h"
#include "src/connection/option_spec.h"
#include "src/connection/options.h"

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

static char *
hint_for_unknown_option(const char *name, int place)
{
	const OptionSpec *elsewhere = option_spec_find(name);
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
	for (const OptionSpec *spec = option_specs; spec->name; spec++)
	{
		const char *candidate = spec->name;
		int distance =
			varstr_levenshtein(folded, length, candidate, (int) strlen(candidate), 1, 1, 1, true);

		if ((spec->places & place) == 0)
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
		option_refuse_value(spec->name, "", "Give a name, or leave the option out.");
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
		const OptionSpec *spec = option_spec_find(name);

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
