/*
 * descriptor.c
 *		A TableDescriptor in the gateway's terms.
 *
 * A framed gateway takes the whole frame for each split key, and for each name and value of a
 * property, and so makes a corrupt table.  There we can send only what has a field of its own.
 */
#include "postgres.h"

#include "src/hbase/thrift/admin.h"

/* HBase gives each table this property.  It works as a setting of each family too. */
#define FILE_TRACKER "hbase.store.file-tracker.impl"

enum
{
	TABLE_FAMILIES = 2,
	TABLE_PROPERTIES = 3,
};

enum
{
	FAMILY_NAME = 1,
	FAMILY_PROPERTIES = 2,
	FAMILY_SETTINGS = 3,
};

/* A property that is also a field of a generated struct.  Truth values are integers there too. */
typedef struct TypedProperty
{
	const char *name;
	size_t value_offset;
	size_t isset_offset;
	const char *words; /* the values by number, each before a comma; NULL for any number */
} TypedProperty;

#define FIELD(type, field) offsetof(type, field), offsetof(type, __isset_##field)

static const TypedProperty family_fields[] = {
	{"BLOCKSIZE", FIELD(TFamily, block_size)},
	{"BLOOMFILTER", FIELD(TFamily, bloom_filter), "NONE,ROW,ROWCOL,ROWPREFIX_FIXED_LENGTH,"},
	{"COMPRESSION", FIELD(TFamily, compression), "LZO,GZ,NONE,SNAPPY,LZ4,BZIP2,ZSTD,"},
	{"DATA_BLOCK_ENCODING", FIELD(TFamily, block_encoding),
	 "NONE,,PREFIX,DIFF,FAST_DIFF,,,ROW_INDEX_V1,"},
	{"KEEP_DELETED_CELLS", FIELD(TFamily, keep_deleted), "FALSE,TRUE,TTL,"},
	{"VERSIONS", FIELD(TFamily, max_versions)},
	{"MIN_VERSIONS", FIELD(TFamily, min_versions)},
	{"REPLICATION_SCOPE", FIELD(TFamily, scope)},
	{"TTL", FIELD(TFamily, ttl)},
	{"BLOCKCACHE", FIELD(TFamily, block_cache), "FALSE,TRUE,"},
	{"IN_MEMORY", FIELD(TFamily, in_memory), "FALSE,TRUE,"},
	{NULL},
};

static const TypedProperty table_fields[] = {
	{"DURABILITY", FIELD(TDescriptor, durability),
	 "USE_DEFAULT,SKIP_WAL,ASYNC_WAL,SYNC_WAL,FSYNC_WAL,"},
	{NULL},
};

/* HBase gives a table these by itself, so they need not be sent back. */
static const char *const implied_properties[][2] = {
	{"IS_META", "false"},
	{"INDEX_BLOCK_ENCODING", "NONE"},
};

static List *
take_properties(WireCursor *cursor, WireType type)
{
	List *properties = NIL;

	for (int left = wire_binary_map(cursor, type); left > 0 && cursor->state == WIRE_OK; left--)
	{
		Bytes name = wire_binary(cursor, WIRE_BINARY);

		properties = lappend(properties, make_property(name, wire_binary(cursor, WIRE_BINARY)));
	}
	return properties;
}

/* Its other fields repeat the properties. */
static FamilyDescriptor *
take_family(WireCursor *cursor)
{
	FamilyDescriptor *family = palloc0(sizeof(FamilyDescriptor));

	for (WireField field = {0}; wire_next_field(cursor, &field);)
	{
		if (field.id == FAMILY_NAME)
			family->name = wire_binary(cursor, field.type);
		else if (field.id == FAMILY_PROPERTIES)
			family->properties = take_properties(cursor, field.type);
		else if (field.id == FAMILY_SETTINGS)
			family->settings = take_properties(cursor, field.type);
		else
			wire_skip(cursor, field.type);
	}
	if (family->name.len == 0)
		wire_reject(cursor);
	return family;
}

/* It points into the reply. */
TableDescriptor
take_descriptor(WireCursor *cursor, WireType type)
{
	TableDescriptor descriptor = {0};

	wire_struct(cursor, type);
	for (WireField field = {0}; wire_next_field(cursor, &field);)
	{
		if (field.id == TABLE_PROPERTIES)
			descriptor.properties = take_properties(cursor, field.type);
		else if (field.id != TABLE_FAMILIES)
			wire_skip(cursor, field.type);
		else
		{
			for (int left = wire_list(cursor, field.type, WIRE_STRUCT);
				 left > 0 && cursor->state == WIRE_OK; left--)
				descriptor.families = lappend(descriptor.families, take_family(cursor));
		}
	}
	return descriptor;
}

static void
add_properties(GHashTable *map, List *properties)
{
	ListCell *lc;

	foreach(lc, properties)
	{
		const Property *property = lfirst(lc);

		request_add_pair(map, bytes_to_string(property->name), property->value);
	}
}

/* Negative if the field cannot hold it. */
static int64
number_for_field(const TypedProperty *field, const char *text)
{
	size_t length = strlen(text);
	int number = 0;

	if (length == 0)
		return -1;
	if (field->words == NULL)
		return length <= 10 && strspn(text, "0123456789") == length ? strtol(text, NULL, 10) : -1;
	for (const char *word = field->words; *word; word = strchr(word, ',') + 1, number++)
	{
		if (pg_strncasecmp(word, text, length) == 0 && word[length] == ',')
			return number;
	}
	return -1;
}

static bool
set_typed_property(void *object, const TypedProperty *fields, const Property *property)
{
	const char *name = bytes_to_string(property->name);
	const char *text = bytes_to_string(property->value);

	for (int i = 0; i < lengthof(implied_properties); i++)
	{
		if (strcmp(name, implied_properties[i][0]) == 0)
			return pg_strcasecmp(text, implied_properties[i][1]) == 0;
	}
	for (const TypedProperty *field = fields; field->name; field++)
	{
		int64 number = strcmp(name, field->name) == 0 ? number_for_field(field, text) : -1;

		if (number < 0 || number > PG_INT32_MAX)
			continue;
		*(gint32 *) ((char *) object + field->value_offset) = (gint32) number;
		*(gboolean *) ((char *) object + field->isset_offset) = TRUE;
		return true;
	}
	return false;
}

static bool
refuse(Failure *failure, const char *what)
{
	failure_set(failure, FAILURE_FATAL, ERRCODE_FEATURE_NOT_SUPPORTED,
				"A framed gateway would corrupt %s.", what);
	failure->hint = "Make this change through a server with thrift_transport 'buffered', or with "
					"the option \"zookeeper\" or \"masters\".";
	failure->not_run = true;
	return false;
}

static bool
set_typed_properties(void *object, const TypedProperty *fields, List *properties, Failure *failure)
{
	ListCell *lc;

	foreach(lc, properties)
	{
		const Property *property = lfirst(lc);

		if (!set_typed_property(object, fields, property))
			return refuse(failure,
						  psprintf("the property \"%s\"", bytes_to_string(property->name)));
	}
	return true;
}

/* Returns false if the gateway would not get it right. */
bool
fill_family(TFamily *family, const FamilyDescriptor *source, bool framed, Failure *failure)
{
	family->name = request_bytes(source->name);
	add_properties(family->settings, source->settings);
	if (!framed)
		add_properties(family->properties, source->properties);
	return !framed || set_typed_properties(family, family_fields, source->properties, failure);
}

/* Likewise, with all but the table's name. */
bool
fill_descriptor(TDescriptorCall *arguments, const SchemaChange *change, bool framed,
				Failure *failure)
{
	TDescriptor *table = arguments->descriptor;
	List *properties =
		list_concat_copy(change->descriptor->properties, change->descriptor->settings);
	Bytes tracker = framed ? property_value(properties, FILE_TRACKER) : NO_BYTES;
	ListCell *lc;

	if (tracker.len > 0)
		properties = property_set(properties, FILE_TRACKER, NULL);
	if (framed && change->split_keys != NIL)
		return refuse(failure, "the keys at which the table is split");
	arguments->__isset_split_keys = change->split_keys != NIL;
	foreach(lc, change->split_keys)
		g_ptr_array_add(arguments->split_keys, request_bytes(*(Bytes *) lfirst(lc)));

	foreach(lc, change->descriptor->families)
	{
		TFamily *family = request_append(table->families, T_TYPE_FAMILY);

		if (tracker.len > 0)
			request_add_pair(family->settings, FILE_TRACKER, tracker);
		if (!fill_family(family, lfirst(lc), framed, failure))
			return false;
	}
	if (!framed)
		add_properties(table->properties, properties);
	return !framed || set_typed_properties(table, table_fields, properties, failure);
}
