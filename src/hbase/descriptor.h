/*
 * descriptor.h
 *		A table's families and properties, as the master keeps them.
 */
#ifndef PHX_DESCRIPTOR_H
#define PHX_DESCRIPTOR_H

#include "nodes/pg_list.h"

#include "src/base/bytes.h"

#define TTL_FOREVER PG_INT32_MAX

/* Such as TTL and "86400". */
typedef struct Property
{
	Bytes name;
	Bytes value;
} Property;

typedef struct FamilyDescriptor
{
	Bytes name;
	List *properties;
	List *settings; /* of Property too: those that override the servers' configuration */
} FamilyDescriptor;

typedef struct TableDescriptor
{
	List *families;
	List *properties;
	List *settings;
} TableDescriptor;

extern Property *make_property(Bytes name, Bytes value);
extern Bytes property_value(List *properties, const char *name);
extern bool property_is(List *properties, const char *name, const char *value);
extern int64 property_number(List *properties, const char *name, int64 if_unset);
extern bool properties_equal(List *a, List *b);
extern List *property_set(List *properties, const char *name, const char *value);
extern List *property_copy(List *properties, const char *name, List *source);

extern FamilyDescriptor *descriptor_family(const TableDescriptor *descriptor, Bytes name);
extern int64 family_ttl(const FamilyDescriptor *family);
extern int64 family_lifetime(const FamilyDescriptor *family);
extern bool descriptor_has_ttl(const TableDescriptor *descriptor);
extern List *descriptor_coprocessors(const TableDescriptor *descriptor);

#endif
