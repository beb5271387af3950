/*
 * descriptor.c
 *		Looking into a table's descriptor, and changing it.  Names and values are not copied.
 */
#include "postgres.h"

#include "src/hbase/descriptor.h"

#define COPROCESSOR_PREFIX "coprocessor$"

Property *
make_property(Bytes name, Bytes value)
{
	Property *property = palloc(sizeof(Property));

	*property = (Property){name, value};
	return property;
}

/* Empty if it is not set. */
Bytes
property_value(List *properties, const char *name)
{
	ListCell *lc;

	foreach(lc, properties)
	{
		const Property *property = lfirst(lc);

		if (bytes_equal(property->name, bytes_of_string(name)))
			return property->value;
	}
	return NO_BYTES;
}

bool
property_is(List *properties, const char *name, const char *value)
{
	return bytes_equal(property_value(properties, name), bytes_of_string(value));
}

int64
property_number(List *properties, const char *name, int64 if_unset)
{
	Bytes value = property_value(properties, name);

	return value.len > 0 ? strtoll(bytes_to_string(value), NULL, 10) : if_unset;
}

bool
properties_equal(List *a, List *b)
{
	ListCell *lc;

	foreach(lc, a)
	{
		const Property *property = lfirst(lc);

		if (!bytes_equal(property_value(b, bytes_to_string(property->name)), property->value))
			return false;
	}
	return list_length(a) == list_length(b);
}

/* A NULL value removes it. */
List *
property_set(List *properties, const char *name, const char *value)
{
	ListCell *lc;

	foreach(lc, properties)
	{
		if (bytes_equal(((const Property *) lfirst(lc))->name, bytes_of_string(name)))
			properties = foreach_delete_current(properties, lc);
	}
	return value ? lappend(properties, make_property(bytes_of_string(name), bytes_of_string(value)))
				 : properties;
}

/* Sets it as the source has it, or removes it. */
List *
property_copy(List *properties, const char *name, List *source)
{
	Bytes value = property_value(source, name);

	return property_set(properties, name, value.len > 0 ? bytes_to_string(value) : NULL);
}

/* NULL if there is none. */
FamilyDescriptor *
descriptor_family(const TableDescriptor *descriptor, Bytes name)
{
	ListCell *lc;

	foreach(lc, descriptor->families)
	{
		if (bytes_equal(((const FamilyDescriptor *) lfirst(lc))->name, name))
			return lfirst(lc);
	}
	return NULL;
}

/* In seconds. */
int64
family_ttl(const FamilyDescriptor *family)
{
	return property_number(family->properties, "TTL", TTL_FOREVER);
}

/* How long a cell lasts that is not outdated.  MIN_VERSIONS keeps it past the TTL. */
int64
family_lifetime(const FamilyDescriptor *family)
{
	return property_number(family->properties, "MIN_VERSIONS", 0) > 0 ? TTL_FOREVER
																	  : family_ttl(family);
}

/* In any family. */
bool
descriptor_has_ttl(const TableDescriptor *descriptor)
{
	ListCell *lc;

	foreach(lc, descriptor->families)
	{
		if (family_ttl(lfirst(lc)) != TTL_FOREVER)
			return true;
	}
	return false;
}

/* A list of strings, each as "jar|class|priority|parameters". */
List *
descriptor_coprocessors(const TableDescriptor *descriptor)
{
	List *coprocessors = NIL;
	ListCell *lc;

	foreach(lc, descriptor->properties)
	{
		const Property *property = lfirst(lc);

		if (bytes_has_prefix(property->name, bytes_of_string(COPROCESSOR_PREFIX)))
			coprocessors = lappend(coprocessors, bytes_to_string(property->value));
	}
	return coprocessors;
}
