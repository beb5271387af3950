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

#include "src/catalog/retention.h"
#include "src/commands/properties.h"
#include "src/encode/conversion.h"
#include "src/encode/describe.h"

#define FOREVER PG_INT32_MAX
#define BOOLEAN "TRUE FALSE"

typedef enum PropertyOwner
{
	OF_FAMILIES,
	OF_TABLE,
	OF_HISTORY, /* it stands for others */
	OF_CATALOG, /* Phoenix's */
} PropertyOwner;

typedef struct PropertySpec
{
	const char *name;
	PropertyOwner owner;
	const char *choices; /* separated by spaces; NULL for a number */
	int64 min;
	int64 max;
} PropertySpec;

static const PropertySpec property_specs[] = {
	{"BLOCKCACHE", OF_FAMILIES, BOOLEAN},
	{"BLOCKSIZE", OF_FAMILIES, NULL, 1024, 16777216},
	{"BLOOMFILTER", OF_FAMILIES, "NONE ROW ROWCOL"},
	{"COMPRESSION", OF_FAMILIES, "NONE GZ SNAPPY LZ4 LZO ZSTD BZIP2"},
	{"DATA_BLOCK_ENCODING", OF_FAMILIES, "NONE PREFIX DIFF FAST_DIFF ROW_INDEX_V1"},
	{"IN_MEMORY", OF_FAMILIES, BOOLEAN},
	{"KEEP_DELETED_CELLS", OF_FAMILIES, BOOLEAN " TTL"},
	{"MIN_VERSIONS", OF_FAMILIES, NULL, 0, FOREVER},
	{"REPLICATION_SCOPE", OF_FAMILIES, NULL, 0, 1},
	{"TTL", OF_FAMILIES, NULL, 1, FOREVER},
	{"VERSIONS", OF_FAMILIES, NULL, 1, FOREVER},
	{"COMPACTION_ENABLED", OF_TABLE, BOOLEAN},
	{"DURABILITY", OF_TABLE, "USE_DEFAULT SKIP_WAL ASYNC_WAL SYNC_WAL FSYNC_WAL"},
	{"MAX_FILESIZE", OF_TABLE, NULL, 2097152, PG_INT64_MAX - 1},
	{"MEMSTORE_FLUSHSIZE", OF_TABLE, NULL, 1048576, PG_INT64_MAX - 1},
	{"MERGE_ENABLED", OF_TABLE, BOOLEAN},
	{"NORMALIZATION_ENABLED", OF_TABLE, BOOLEAN},
	{"SPLIT_ENABLED", OF_TABLE, BOOLEAN},
	{"HISTORY", OF_HISTORY, NULL, 0, FOREVER},
	{"COLUMN_ENCODED_BYTES", OF_CATALOG, NULL, 0, 4},
	{"DISABLE_WAL", OF_CATALOG, BOOLEAN},
	{"IMMUTABLE_ROWS", OF_CATALOG, BOOLEAN},
	{"IMMUTABLE_STORAGE_SCHEME", OF_CATALOG, "ONE_CELL_PER_COLUMN SINGLE_CELL_ARRAY_WITH_OFFSETS"},
	{"STORE_NULLS", OF_CATALOG, BOOLEAN},
	{"UPDATE_CACHE_FREQUENCY", OF_CATALOG, NULL, 0, PG_INT64_MAX - 1},
};

static char *
in_standard_form(const char *text)
{
	text += strspn(text, " ");
	return asc_toupper(text, bytes_trim_end(bytes_of_string(text), ' ').len);
}

static const PropertySpec *
find_property(const char *name, bool is_phoenix)
{
	StringInfoData known;

	initStringInfo(&known);
	for (int i = 0; i < lengthof(property_specs); i++)
	{
		if (property_specs[i].owner == OF_CATALOG && !is_phoenix)
			continue;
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
	if (spec->owner == OF_HISTORY && (strcmp(text, "TRUE") == 0 || strcmp(text, "FALSE") == 0))
		return psprintf("%d", text[0] == 'T' ? FOREVER : 0);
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
			spec->choices ? errhint("Write one of %s.", spec->choices)
			: spec->owner == OF_HISTORY
				? errhint("Write a number of seconds, or FOREVER.")
				: errhint("Write a whole number from " INT64_FORMAT " to " INT64_FORMAT ".",
						  spec->min, spec->max));
}

static void
set_in_families(List *families, const char *name, const char *value)
{
	ListCell *lc;

	foreach(lc, families)
	{
		FamilyDescriptor *family = lfirst(lc);

		family->properties = property_set(family->properties, name, value);
	}
}

static void
set_history(TableDescriptor *descriptor, int64 seconds, bool is_phoenix)
{
	bool is_window = seconds > 0 && seconds < FOREVER;
	ListCell *lc;

	if (is_window && !is_phoenix)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("property HISTORY of a plain table must be FOREVER or 0"),
				errdetail("Only Phoenix's coprocessors can keep history for a limited time."));
	foreach(lc, descriptor->families)
	{
		List *family = list_make1(lfirst(lc));

		if (seconds < FOREVER &&
			property_number(((FamilyDescriptor *) lfirst(lc))->properties, "VERSIONS", 1) < FOREVER)
			continue;
		set_in_families(family, "VERSIONS", psprintf("%d", seconds == FOREVER ? FOREVER : 1));
		set_in_families(family, "KEEP_DELETED_CELLS", seconds == FOREVER ? "TRUE" : "FALSE");
	}
	descriptor->properties = property_set(descriptor->properties, LOOKBACK_PROPERTY,
										  is_window ? psprintf(INT64_FORMAT, seconds) : NULL);
}

/* One member of the JSON object. */
typedef struct Setting
{
	const PropertySpec *spec;
	const char *value;
	FamilyDescriptor *family; /* NULL if it is for all */
} Setting;

static Setting *
read_setting(const char *key, const JsonbValue *json, const TableDescriptor *descriptor,
			 bool is_phoenix)
{
	const char *dot = strrchr(key, '.');
	Setting *setting = palloc0(sizeof(Setting));

	setting->spec = find_property(dot ? dot + 1 : key, is_phoenix);
	setting->value = checked_value(setting->spec, json);
	if (dot == NULL)
		return setting;
	setting->family = descriptor_family(
		descriptor, text_to_utf8(bytes_make(pnstrdup(key, dot - key), dot - key)));

	/* Phoenix wants these alike in all families, and in the table's indexes. */
	if (setting->spec->owner != OF_FAMILIES ||
		(is_phoenix && strstr("TTL KEEP_DELETED_CELLS REPLICATION_SCOPE", setting->spec->name)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid property \"%s\"", key),
				errdetail("It belongs to the whole table."));
	if (setting->family == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid property \"%s\"", key),
				errdetail("The table has no such column family."));
	return setting;
}

/* The more particular comes later, and so wins. */
static int
compare_settings(const ListCell *a, const ListCell *b)
{
	const Setting *left = lfirst(a);
	const Setting *right = lfirst(b);

	return (left->family != NULL) - (left->spec->owner == OF_HISTORY) - (right->family != NULL) +
		   (right->spec->owner == OF_HISTORY);
}

static List *
read_settings(Jsonb *properties, const TableDescriptor *descriptor, bool is_phoenix)
{
	JsonbIterator *members = JsonbIteratorInit(&properties->root);
	List *settings = NIL;
	JsonbValue json;

	if (!JB_ROOT_IS_OBJECT(properties))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("properties must be a JSON object"),
				errhint("For example, write '{\"TTL\": 86400, \"COMPRESSION\": \"GZ\"}'."));
	JsonbIteratorNext(&members, &json, true);
	while (JsonbIteratorNext(&members, &json, true) == WJB_KEY)
	{
		char *key = pnstrdup(json.val.string.val, json.val.string.len);

		JsonbIteratorNext(&members, &json, true);
		settings = lappend(settings, read_setting(key, &json, descriptor, is_phoenix));
	}
	list_sort(settings, compare_settings);
	return settings;
}

/*
 * A member such as "cold.TTL" is for one family.  Returns the properties that belong in Phoenix's
 * catalog, with no bytes for a default.  The JSON may be NULL.
 */
List *
properties_apply(Jsonb *properties, TableDescriptor *descriptor, bool is_phoenix)
{
	List *settings = properties ? read_settings(properties, descriptor, is_phoenix) : NIL;
	const char *obstacle;
	List *of_catalog = NIL;
	int64 history = 0;
	ListCell *lc;

	foreach(lc, settings)
	{
		const Setting *setting = lfirst(lc);
		const char *name = setting->spec->name;

		if (setting->spec->owner == OF_HISTORY)
		{
			history = setting->value ? strtoll(setting->value, NULL, 10) : 0;
			set_history(descriptor, history, is_phoenix);
		}
		else if (setting->spec->owner == OF_CATALOG)
			of_catalog = property_set(of_catalog, name, setting->value ? setting->value : "");
		else if (setting->spec->owner == OF_TABLE)
			descriptor->properties = property_set(descriptor->properties, name, setting->value);
		else
			set_in_families(setting->family ? list_make1(setting->family) : descriptor->families,
							name, setting->value);
	}
	obstacle = descriptor_history_obstacle(descriptor);
	if (history == FOREVER && obstacle)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("property HISTORY cannot be FOREVER"), errdetail("%s", obstacle));
	return of_catalog;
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

		if (family_lifetime(family) > family_lifetime(marked))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column family %s cannot have a longer TTL than family %s",
						   describe_text(family->name), describe_text(marker_family)),
					errdetail("That family holds the cell that marks each row."),
					errhint("Name the family that lasts longest in the table's option family."));
	}
}
