/*
 * colocated_families.c
 *		Giving an HBase table what stamps and co-located indexes need.
 */
#include "postgres.h"

#include "src/commands/colocated_ddl.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/schema.h"

#define ENDPOINT_CLASS "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint"
#define SPLIT_RESTRICTION "hbase.regionserver.region.split_restriction."

/* Both families are read a few cells at a time. */
#define BLOCK_BYTES "8192"

static int64
longest_ttl(const TableDescriptor *descriptor)
{
	int64 longest = 0;
	ListCell *lc;

	foreach(lc, families_of_users(descriptor))
		longest = Max(longest, family_lifetime(lfirst(lc)));
	return longest;
}

/* With no marker, a row lasts as long as any of its cells. */
static bool
index_relies_on(const ColocatedIndex *index, Bytes family)
{
	for (int i = 0; i < index->table->ncolumns; i++)
	{
		if (bytes_equal(index->table->columns[i].family, family))
			return true;
	}
	return !layout_has_empty_cell(index->table) || bytes_equal(index->table->empty_family, family);
}

/* For an IndexSet.  Raises the error if an entry could outlive what it says of its row. */
List *
families_that_expire(const TableDescriptor *descriptor, List *indexes)
{
	int64 longest = longest_ttl(descriptor);
	List *names = NIL;
	ListCell *member;
	ListCell *lc;

	foreach(member, families_of_users(descriptor))
	{
		FamilyDescriptor *family = lfirst(member);

		foreach(lc, family_lifetime(family) < longest ? indexes : NIL)
		{
			if (index_relies_on(lfirst(lc), family->name))
				ereport(
					ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("index \"%s\" cannot follow the TTL of column family \"%s\"",
						   ((const ColocatedIndex *) lfirst(lc))->name,
						   text_from_utf8(family->name)),
					errdetail(
						"The families that an index relies on must have the table's longest TTL."));
		}
		if (family_lifetime(family) == longest && longest < TTL_FOREVER)
			names = lappend(names, &family->name);
	}
	return names;
}

bool
hidden_families_follow_ttl(const TableDescriptor *descriptor)
{
	const FamilyDescriptor *entries = descriptor_family(descriptor, bytes_of_string(INDEX_FAMILY));

	return entries && family_lifetime(entries) == longest_ttl(descriptor);
}

static FamilyDescriptor *
hidden_family(TableDescriptor *descriptor, const char *name, const FamilyDescriptor *model)
{
	FamilyDescriptor *family = descriptor_family(descriptor, bytes_of_string(name));

	if (family)
		return family;
	family = palloc0(sizeof(FamilyDescriptor));
	family->name = bytes_of_string(name);
	family->properties = property_set(property_set(NIL, "DATA_BLOCK_ENCODING", "FAST_DIFF"),
									  "BLOCKSIZE", BLOCK_BYTES);
	family->properties = property_copy(family->properties, "COMPRESSION", model->properties);
	family->properties = property_copy(family->properties, "REPLICATION_SCOPE", model->properties);
	descriptor->families = lappend(descriptor->families, family);
	return family;
}

static List *
with_endpoint(const TableDescriptor *descriptor)
{
	List *coprocessors = descriptor_coprocessors(descriptor);
	int number = 1;
	ListCell *lc;

	foreach(lc, coprocessors)
	{
		if (strstr(lfirst(lc), ENDPOINT_CLASS))
			return descriptor->properties;
	}
	while (property_value(descriptor->properties, psprintf("coprocessor$%d", number)).len > 0)
		number++;
	return property_set(descriptor->properties, psprintf("coprocessor$%d", number),
						"|" ENDPOINT_CLASS "|1073741823|");
}

static void
prepare_for_index(const Layout *table, TableDescriptor *descriptor, const FamilyDescriptor *model)
{
	FamilyDescriptor *entries = hidden_family(descriptor, INDEX_FAMILY, model);

	entries->properties =
		property_set(entries->properties, "TTL", psprintf(INT64_FORMAT, longest_ttl(descriptor)));

	/* A marker must outlast any write of the entry that is still on its way. */
	entries->settings = property_set(entries->settings, "hbase.hstore.time.to.purge.deletes",
									 psprintf("%d", STAMP_HORIZON_SECONDS * 1000));
	if (table->salt_buckets > 0)
	{
		descriptor->properties =
			property_set(descriptor->properties, SPLIT_RESTRICTION "type", "KeyPrefix");
		descriptor->properties =
			property_set(descriptor->properties, SPLIT_RESTRICTION "prefix_length", "1");
	}
}

/* The descriptor is the one that the table has.  What it has already is left alone. */
void
hidden_families_prepare(HBaseClient *client, const Layout *table, TableDescriptor descriptor,
						bool for_index)
{
	const FamilyDescriptor *model = linitial(families_of_users(&descriptor));
	FamilyDescriptor *stamps = hidden_family(&descriptor, STAMP_FAMILY, model);

	stamps->properties =
		property_set(stamps->properties, "TTL", CppAsString2(STAMP_HORIZON_SECONDS));
	stamps->properties = property_set(stamps->properties, "VERSIONS", CppAsString2(STAMP_VERSIONS));
	if (for_index)
		prepare_for_index(table, &descriptor, model);
	if (hbase_has_endpoints(client))
		descriptor.properties = with_endpoint(&descriptor);
	hbase_modify_table(client, table->hbase_table, &descriptor);
}

/* Before HBase 2.4.5 it does not confirm, and may ignore conditions.  Our trial's cell expires at
 * once. */
bool
endpoint_works(HBaseClient *client, const char *hbase_table)
{
	Cell cell = {bytes_of_string(STAMP_FAMILY), bytes_of_string("trial"), bytes_of_string("x")};
	Row row = {bytes_of_string(HIDDEN_FAMILY_PREFIX), &cell, 1};
	Mutation trial = {row, 1, .guard = GUARD_ABSENT, .expected = row, .together = true};
	Mutation *mutations = &trial;

	writer_send(writer_create(client, hbase_table, 1), &mutations, 1);
	return trial.outcome == OUTCOME_APPLIED;
}
