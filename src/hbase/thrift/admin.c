/*
 * admin.c
 *		Listing, describing and changing tables through a gateway.
 *
 * The gateway drops the class of the master's exceptions, and their message may be just a name.  So
 * after a refusal we ask what exists.
 */
#include "postgres.h"

#include "src/hbase/thrift/admin.h"
#include "src/hbase/thrift/greeting.h"
#include "src/hbase/thrift/reply.h"

/* Descriptors and lists of names are small, and parsing inflates them. */
#define MAX_ANSWER_MEGABYTES 8

#define TABLE_NAME_QUALIFIER 2

static void
fill_table_name(TTableName *name, const char *table)
{
	name->space = g_strdup(table_namespace(table));
	name->name = g_strdup(table_qualifier(table));
}

static TTableCall *
table_call(const char *table)
{
	TTableCall *arguments = request_arguments(T_TYPE_TABLE_CALL);

	fill_table_name(arguments->table, table);
	return arguments;
}

static GatewayCall *
ask_within(HBaseClient *client, const char *method, void *arguments, int timeout, Failure *failure)
{
	GatewayCall *call = gateway_ask(client, method, arguments, timeout, failure);

	if (call == NULL || call->frame.len <= MAX_ANSWER_MEGABYTES << 20)
		return call;
	failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION,
				"The reply of %s to %s has more than %d MB, which is the limit.",
				call->link->socket.name, method, MAX_ANSWER_MEGABYTES);
	return NULL;
}

static GatewayCall *
ask(HBaseClient *client, const char *method, void *arguments, Failure *failure)
{
	return ask_within(client, method, arguments, hbase_call_timeout(client), failure);
}

/* False if the gateway says otherwise, or does not say. */
static bool
answer_is(HBaseClient *client, const char *method, const char *table, bool expected)
{
	Failure ignored;
	GatewayCall *call = ask(client, method, table_call(table), &ignored);

	return call && wire_number(&call->result, call->result_type) == expected &&
		   reply_was_sound(call);
}

static bool
namespace_is(HBaseClient *client, const char *namespace, bool present)
{
	Failure ignored;
	GatewayCall *call =
		ask(client, "listNamespaces", request_arguments(T_TYPE_EMPTY_CALL), &ignored);
	bool found = false;

	if (call == NULL)
		return false;
	for (int left = wire_list(&call->result, call->result_type, WIRE_BINARY); left > 0; left--)
		found |= bytes_equal(wire_binary(&call->result, WIRE_BINARY), bytes_of_string(namespace));
	return found == present && reply_was_sound(call);
}

static bool
needs_explaining(const Failure *failure)
{
	return failure->sqlstate == ERRCODE_FDW_ERROR;
}

static void
explain(Failure *failure, int sqlstate, const char *text)
{
	failure_set(failure, FAILURE_FATAL, sqlstate, "%s", text);
	failure->not_run = true;
}

static void
explain_missing_table(HBaseClient *client, const char *table, Failure *failure)
{
	if (needs_explaining(failure) && answer_is(client, "tableExists", table, false))
		explain(failure, ERRCODE_UNDEFINED_TABLE, "HBase has no such table.");
}

static void
explain_missing_namespace(HBaseClient *client, const char *namespace, Failure *failure)
{
	if (needs_explaining(failure) && namespace_is(client, namespace, false))
		explain(failure, ERRCODE_UNDEFINED_SCHEMA, "HBase has no such namespace.");
}

bool
gateway_describe_table(HBaseClient *client, const char *table, int timeout,
					   TableDescriptor *descriptor, Failure *failure)
{
	GatewayCall *call =
		ask_within(client, "getTableDescriptor", table_call(table), timeout, failure);

	if (call == NULL)
	{
		explain_missing_table(client, table, failure);
		return false;
	}
	*descriptor = take_descriptor(&call->result, call->result_type);
	return gateway_answer_was_sound(call, failure);
}

bool
gateway_list_tables(HBaseClient *client, const char *namespace, List **tables, Failure *failure)
{
	TNameCall *arguments = request_arguments(T_TYPE_NAME_CALL);
	GatewayCall *call;

	arguments->name = g_strdup(namespace);
	if ((call = ask(client, "getTableNamesByNamespace", arguments, failure)) == NULL)
	{
		explain_missing_namespace(client, namespace, failure);
		return false;
	}
	for (int left = wire_list(&call->result, call->result_type, WIRE_STRUCT); left > 0; left--)
	{
		for (WireField field = {0}; wire_next_field(&call->result, &field);)
		{
			if (field.id == TABLE_NAME_QUALIFIER)
				*tables = lappend(*tables, bytes_to_string(wire_binary(&call->result, field.type)));
			else
				wire_skip(&call->result, field.type);
		}
	}
	return gateway_answer_was_sound(call, failure);
}

/* NULL if the change cannot be sent safely. */
static void *
change_arguments(const HBaseClient *client, const SchemaChange *change, Failure *failure)
{
	TDescriptorCall *arguments;

	if (change->action == CREATE_NAMESPACE)
	{
		TSpaceCall *creation = request_arguments(T_TYPE_SPACE_CALL);

		creation->space->name = g_strdup(table_namespace(change->table));
		return creation;
	}
	if (change->action == DELETE_FAMILY)
	{
		TFamilyNameCall *call = request_arguments(T_TYPE_FAMILY_NAME_CALL);

		fill_table_name(call->table, change->table);
		call->family = request_bytes(change->family->name);
		return call;
	}
	if (change->family)
	{
		TFamilyCall *call = request_arguments(T_TYPE_FAMILY_CALL);

		fill_table_name(call->table, change->table);
		return fill_family(call->family, change->family, client->config.thrift_mode.framed, failure)
				   ? call
				   : NULL;
	}
	if (change->action == DISABLE_TABLE || change->action == DELETE_TABLE)
		return table_call(change->table);
	arguments = request_arguments(T_TYPE_DESCRIPTOR_CALL);
	fill_table_name(arguments->descriptor->table, change->table);
	return fill_descriptor(arguments, change, client->config.thrift_mode.framed, failure)
			   ? arguments
			   : NULL;
}

static void
explain_refusal(HBaseClient *client, const SchemaChange *change, Failure *failure)
{
	const char *table = change->table;

	if (change->action == CREATE_NAMESPACE)
	{
		if (namespace_is(client, table_namespace(table), true))
			explain(failure, ERRCODE_DUPLICATE_SCHEMA, "The namespace exists.");
	}
	else if (change->action == CREATE_TABLE)
	{
		if (answer_is(client, "tableExists", table, true))
			explain(failure, ERRCODE_DUPLICATE_TABLE, "The table exists.");
		explain_missing_namespace(client, table_namespace(table), failure);
	}
	else if (change->action == DISABLE_TABLE && answer_is(client, "isTableDisabled", table, true))
		explain(failure, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE, "The table is disabled.");
	else
		explain_missing_table(client, table, failure);
}

bool
gateway_change_schema(HBaseClient *client, const SchemaChange *change, Failure *failure)
{
	static const char *const methods[] = {
		[CREATE_NAMESPACE] = "createNamespace", [CREATE_TABLE] = "createTable",
		[MODIFY_TABLE] = "modifyTable",			[DISABLE_TABLE] = "disableTable",
		[DELETE_TABLE] = "deleteTable",			[ADD_FAMILY] = "addColumnFamily",
		[MODIFY_FAMILY] = "modifyColumnFamily", [DELETE_FAMILY] = "deleteColumnFamily",
	};
	void *arguments = change_arguments(client, change, failure);

	if (arguments == NULL)
		return false;
	if (ask(client, methods[change->action], arguments, failure) != NULL)
		return true;
	if (needs_explaining(failure))
		explain_refusal(client, change, failure);
	return false;
}
