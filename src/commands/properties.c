/*
 * properties.c
 *		The properties that users may give an HBase table and its families.
 *
 * Only known ones are sent, and only with values of the right form.  The master takes nearly
 * anything, and a region that cannot read its descriptor does not open.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#include "src/commands/properties.h"
#include "src/encode/conversion.h"
#include "src/encode/describe.h"

#define FOREVER PG_INT32_MAX
#define BOOLEAN "TRUE FALSE"

typedef struct PropertySpec
{
	const char *name;
	bool of_table;		 /* else of families */
	const char *choices; /* separated by spaces; NULL for a number */
	int64 min;
	int64 max;
} PropertySpec;

static const PropertySpec property_specs[] = {
	{"BLOCKCACHE", false, BOOLEAN},
	{"BLOCKSIZE", false, NULL, 1024, 16777216},
	{"BLOOMFILTER", false, "NONE ROW ROWCOL"},
	{"COMPRESSION", false, "NONE GZ SNAPPY LZ4 LZO ZSTD BZIP2"},
	{"DATA_BLOCK_ENCODING", false, "NONE PREFIX DIFF FAST_DIFF ROW_INDEX_V1"},
	{"IN_MEMORY", false, BOOLEAN},
	{"KEEP_DELETED_CELLS", false, BOOLEAN " TTL"},
	{"MIN_VERSIONS", false, NULL, 0, FOREVER},
	{"REPLICATION_SCOPE", false, NULL, 0, 1},
	{"TTL", false, NULL, 1, FOREVER},
	{"VERSIONS", false, NULL, 1, FOREVER},
	{"COMPACTION_ENABLED", true, BOOLEAN},
	{"DURABILITY", true, "USE_DEFAULT SKIP_WAL ASYNC_WAL SYNC_WAL FSYNC_WAL"},
	{"MAX_FILESIZE", true, NULL, 2097152, PG_INT64_MAX - 1},
	{"MEMSTORE_FLUSHSIZE", true, NULL, 1048576, PG_INT64_MAX - 1},
	{"MERGE_ENABLED", true, BOOLEAN},
	{"NORMALIZATION_ENABLED", true, BOOLEAN},
	{"SPLIT_ENABLED", true, BOOLEAN},
};

static char *
in_standard_form(const char *text)
{
	text += strspn(text, " ");
	return asc_toupper(text, bytes_trim_end(bytes_of_string(text), ' ').len);
}

static const PropertySpec *
find_property(const char *name)
{
	StringInfoData known;

	initStringInfo(&known);
	for (int i = 0; i < lengthof(property_specs); i++)
	{
		if (strcmp(property_specs[i].name, in_standard_form(name)) == 0)
			return &property_specs[i];
		appendStringInfo(&known, "%s%s", i > 0 ? ", " : "", property_specs[i].name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown property \"%s\"", name), errhint("The properties are %s.", known.data));
}

/* As HBase has it; NULL for JSON's null, which restores the default. */
static char *
checked_value(const PropertySpec *spec, const JsonbValue *json)
{
	char *text = json->type == jbvString
					 ? in_standard_form(pnstrdup(json->val.string.val, json->val.string.len))
				 : json->type == jbvNumeric
					 ? number_to_text(NUMERICOID, NumericGetDatum(json->val.numeric))
				 : json->type == jbvBool ? (json->val.boolean ? "TRUE" : "FALSE")
										 : "";
	char *end;
	int64 number = strtoll(text, &end, 10);

	if (json->type == jbvNull)
		return NULL;
	if (spec->max == FOREVER && (strcmp(text, "FOREVER") == 0 || strcmp(text, "ALL") == 0))
		return psprintf("%d", FOREVER);
	if (spec->choices == NULL && end > text && *end == '\0' && number >= spec->min &&
		number <= spec->max)
		return psprintf(INT64_FORMAT, number);
	if (spec->choices && !strchr(text, ' ') &&
		strstr(psprintf(" %s ", spec->choices), psprintf(" %s ", text)))
		return text;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for property \"%s\": \"%s\"", spec->name, text),
			spec->choices
				? errhint("Write one of %s.", spec->choices)
				: errhint("Write a whole number from " INT64_FORMAT " to " INT64_FORMAT ".",
						  spec->min, spec->max));
}

static void
apply_property(const char *key, const JsonbValue *json, TableDescriptor *descriptor)
{
	const char *dot = strrchr(key, '.');
	const PropertySpec *spec = find_property(dot ? dot + 1 : key);
	const char *value = checked_value(spec, json);
	List *families = descriptor->families;
	ListCell *lc;

	if (dot)
		families = list_make1(descriptor_family(
			descriptor, text_to_utf8(bytes_make(pnstrdup(key, dot - key), dot - key))));
	if (dot && (linitial(families) == NULL || spec->of_table))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid property \"%s\"", key),
				spec->of_table ? errdetail("It belongs to the whole table.")
							   : errdetail("The table has no such column family."));
	if (spec->of_table)
		descriptor->properties = property_set(descriptor->properties, spec->name, value);
	foreach(lc, spec->of_table ? NIL : families)
	{
		FamilyDescriptor *family = lfirst(lc);

		family->properties = property_set(family->properties, spec->name, value);
	}
}

/* A member such as "cold.TTL" is for one family, and wins over one that is for all. */
void
properties_apply(Jsonb *properties, TableDescriptor *descriptor)
{
	if (!JB_ROOT_IS_OBJECT(properties))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("properties must be a JSON object"),
				errhint("For example, write '{\"TTL\": 86400, \"COMPRESSION\": \"GZ\"}'."));
	for (int of_one_family = false; of_one_family <= true; of_one_family++)
	{
		JsonbIterator *members = JsonbIteratorInit(&properties->root);
		JsonbValue json;

		JsonbIteratorNext(&members, &json, true);
		while (JsonbIteratorNext(&members, &json, true) == WJB_KEY)
		{
			char *key = pnstrdup(json.val.string.val, json.val.string.len);

			JsonbIteratorNext(&members, &json, true);
			if ((strchr(key, '.') != NULL) == of_one_family)
				apply_property(key, &json, descriptor);
		}
	}
}

static int64
lifetime_of(const FamilyDescriptor *family)
{
	Bytes ttl = property_value(family->properties, "TTL");

	return ttl.len > 0 ? strtoll(bytes_to_string(ttl), NULL, 10) : FOREVER;
}

/* Once its marker had expired, a row would show in some queries and not in others. */
void
properties_check_marker(const TableDescriptor *descriptor, Bytes marker_family)
{
	const FamilyDescriptor *marked = descriptor_family(descriptor, marker_family);
	ListCell *lc;

	foreach(lc, marked ? descriptor->families : NIL)
	{
		const FamilyDescriptor *family = lfirst(lc);

		if (lifetime_of(family) > lifetime_of(marked))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column family %s cannot have a longer TTL than family %s",
						   describe_text(family->name), describe_text(marker_family)),
					errdetail("That family holds the cell that marks each row."),
					errhint("Name the family that lasts longest in the table's option family."));
	}
}
