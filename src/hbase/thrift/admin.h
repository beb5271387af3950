/*
 * admin.h
 *		Listing, describing and changing tables through a gateway.
 */
#ifndef PHX_THRIFT_ADMIN_H
#define PHX_THRIFT_ADMIN_H

#include "src/hbase/thrift/request.h"

/* In descriptor.c. */
extern TableDescriptor take_descriptor(WireCursor *cursor, WireType type);
extern bool fill_family(TFamily *family, const FamilyDescriptor *source, bool framed,
						Failure *failure);
extern bool fill_descriptor(TDescriptorCall *arguments, const SchemaChange *change, bool framed,
							Failure *failure);

/* Parts of the Transport. */
extern bool gateway_describe_table(HBaseClient *client, const char *table, int timeout,
								   TableDescriptor *descriptor, Failure *failure);
extern bool gateway_list_tables(HBaseClient *client, const char *namespace, List **tables,
								Failure *failure);
extern bool gateway_change_schema(HBaseClient *client, const SchemaChange *change,
								  Failure *failure);

#endif
