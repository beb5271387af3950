/*
 * master.c
 *		Calls to the active master: descriptors, lists of tables, and changes to both.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "src/hbase/rpc/bootstrap.h"
#include "src/hbase/rpc/master.h"

#define MASTER_SERVICE "MasterService"
#define PROCEDURE_RUNNING 1
#define PROCEDURE_FINISHED 2
#define STATUS_OF_VERSION 0
#define STATUS_OF_SERVER_NAMES 11
#define POLL_INTERVAL_MS 25

static const RpcMethod get_descriptors = {MASTER_SERVICE, "GetTableDescriptors",
										  &pb__table_schemas__descriptor, 0};
static const RpcMethod list_tables = {MASTER_SERVICE, "ListTableNamesByNamespace",
									  &pb__table_names__descriptor, 0};
static const RpcMethod get_status = {MASTER_SERVICE, "GetClusterStatus",
									 &pb__status_response__descriptor, 0};
static const RpcMethod get_procedure = {MASTER_SERVICE, "getProcedureResult",
										&pb__procedure_result__descriptor, 0};
static const RpcMethod change_methods[] = {
	[CREATE_NAMESPACE] = {MASTER_SERVICE, "CreateNamespace", &pb__procedure__descriptor, 0},
	[CREATE_TABLE] = {MASTER_SERVICE, "CreateTable", &pb__procedure__descriptor, 0},
	[MODIFY_TABLE] = {MASTER_SERVICE, "ModifyTable", &pb__procedure__descriptor, 0},
	[ADD_FAMILY] = {MASTER_SERVICE, "AddColumn", &pb__procedure__descriptor, 0},
	[MODIFY_FAMILY] = {MASTER_SERVICE, "ModifyColumn", &pb__procedure__descriptor, 0},
	[DELETE_FAMILY] = {MASTER_SERVICE, "DeleteColumn", &pb__procedure__descriptor, 0},
	[DISABLE_TABLE] = {MASTER_SERVICE, "DisableTable", &pb__procedure__descriptor, 0},
	[DELETE_TABLE] = {MASTER_SERVICE, "DeleteTable", &pb__procedure__descriptor, 0},
};

/* The response, or NULL. */
static void *
call_master(RpcClient *client, const RpcMethod *method, const void *request, int timeout,
			Failure *failure)
{
	RpcCall *call;

	if (!client->master_known && !bootstrap_find_master(client, timeout))
	{
		failure_set(failure, client->base.has_reached_cluster ? FAILURE_RELOCATE : FAILURE_UNCLEAR,
					ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"No active master was found.");
		failure->not_run = true;
		return NULL;
	}
	call = rpc_call_start(rpc_channel(client, &client->master, MASTER_SERVICE), method, request,
						  NO_BYTES, timeout, sizeof(RpcCall));
	client->master_known = rpc_call_finish(call);
	*failure = call->base.failure;
	return call->response;
}

Pb__TableRequest *
rpc_table_request(const char *table)
{
	Pb__TableRequest *request = palloc(sizeof(Pb__TableRequest));

	pb__table_request__init(request);
	request->table = palloc(sizeof(Pb__TableName));
	pb__table_name__init(request->table);
	request->table->space = to_binary(bytes_of_string(table_namespace(table)));
	request->table->name = to_binary(bytes_of_string(table_qualifier(table)));
	return request;
}

static List *
read_properties(Pb__Property *const *messages, size_t count)
{
	List *properties = NIL;

	for (size_t i = 0; i < count; i++)
		properties = lappend(properties, make_property(from_binary(messages[i]->name),
													   from_binary(messages[i]->value)));
	return properties;
}

bool
rpc_describe_table(HBaseClient *base, const char *table, int timeout, TableDescriptor *descriptor,
				   Failure *failure)
{
	const Pb__TableSchemas *response = call_master((RpcClient *) base, &get_descriptors,
												   rpc_table_request(table), timeout, failure);
	const Pb__TableSchema *schema;

	if (response && response->n_schemas != 1)
		failure_set(failure, FAILURE_FATAL, ERRCODE_UNDEFINED_TABLE, "HBase has no such table.");
	if (response == NULL || response->n_schemas != 1)
		return false;

	schema = response->schemas[0];
	*descriptor = (TableDescriptor){NIL, read_properties(schema->properties, schema->n_properties),
									read_properties(schema->settings, schema->n_settings)};
	for (size_t i = 0; i < schema->n_families; i++)
	{
		const Pb__FamilySchema *message = schema->families[i];
		FamilyDescriptor *family = palloc(sizeof(FamilyDescriptor));

		*family = (FamilyDescriptor){from_binary(message->name),
									 read_properties(message->properties, message->n_properties),
									 read_properties(message->settings, message->n_settings)};
		descriptor->families = lappend(descriptor->families, family);
	}
	return true;
}

bool
rpc_list_tables(HBaseClient *base, const char *namespace, List **tables, Failure *failure)
{
	RpcClient *client = (RpcClient *) base;
	Pb__Namespace request = PB__NAMESPACE__INIT;
	const Pb__TableNames *response;

	request.name = to_binary(bytes_of_string(namespace));
	response =
		call_master(client, &list_tables, &request, hbase_call_timeout(&client->base), failure);
	for (size_t i = 0; response && i < response->n_tables; i++)
		*tables = lappend(*tables, bytes_to_string(from_binary(response->tables[i]->name)));
	return response != NULL;
}

bool
rpc_describe_cluster(HBaseClient *base, Bytes *version, List **servers, Failure *failure)
{
	int32 parts[] = {STATUS_OF_VERSION, STATUS_OF_SERVER_NAMES};
	Pb__StatusRequest request = PB__STATUS_REQUEST__INIT;
	const Pb__StatusResponse *response;

	request.parts = parts;
	request.n_parts = lengthof(parts);
	response =
		call_master((RpcClient *) base, &get_status, &request, hbase_call_timeout(base), failure);
	if (response == NULL)
		return false;
	*version = response->status->version ? from_binary(response->status->version->text) : NO_BYTES;
	for (size_t i = 0; i < Min(response->status->n_servers, MAX_LISTED_SERVERS); i++)
	{
		Address *server = palloc(sizeof(Address));

		if (read_server_name(response->status->servers[i], server))
			*servers = lappend(*servers, server);
	}
	return true;
}

static Pb__Property **
property_messages(List *properties, size_t *count)
{
	Pb__Property **messages = palloc(list_length(properties) * sizeof(Pb__Property *));
	ListCell *lc;

	foreach(lc, properties)
	{
		Pb__Property *message = messages[(*count)++] = palloc(sizeof(Pb__Property));

		pb__property__init(message);
		message->name = to_binary(((const Property *) lfirst(lc))->name);
		message->value = to_binary(((const Property *) lfirst(lc))->value);
	}
	return messages;
}

static Pb__FamilySchema *
family_message(const FamilyDescriptor *family)
{
	Pb__FamilySchema *message = palloc(sizeof(Pb__FamilySchema));

	pb__family_schema__init(message);
	message->name = to_binary(family->name);
	message->properties = property_messages(family->properties, &message->n_properties);
	message->settings = property_messages(family->settings, &message->n_settings);
	return message;
}

static Pb__TableSchema *
schema_message(const char *table, const TableDescriptor *descriptor)
{
	Pb__TableSchema *schema = palloc(sizeof(Pb__TableSchema));
	ListCell *lc;

	pb__table_schema__init(schema);
	schema->table = rpc_table_request(table)->table;
	schema->properties = property_messages(descriptor->properties, &schema->n_properties);
	schema->settings = property_messages(descriptor->settings, &schema->n_settings);
	schema->families = palloc(list_length(descriptor->families) * sizeof(Pb__FamilySchema *));
	foreach(lc, descriptor->families)
		schema->families[schema->n_families++] = family_message(lfirst(lc));
	return schema;
}

static const Pb__Procedure *
start_procedure(RpcClient *client, const SchemaChange *change, Failure *failure)
{
	Pb__TableRequest *request = rpc_table_request(change->table);
	Pb__NamespaceRequest space_request = PB__NAMESPACE_REQUEST__INIT;
	Pb__Namespace space = PB__NAMESPACE__INIT;
	Pb__CreateTableRequest creation = PB__CREATE_TABLE_REQUEST__INIT;
	Pb__FamilyRequest family_request = PB__FAMILY_REQUEST__INIT;
	Pb__FamilyNameRequest deletion = PB__FAMILY_NAME_REQUEST__INIT;
	const void *message = request;
	ListCell *lc;

	if (change->action == CREATE_NAMESPACE)
	{
		space.name = request->table->space;
		space_request.space = &space;
		message = &space_request;
	}
	else if (change->action == CREATE_TABLE)
	{
		creation.schema = schema_message(change->table, change->descriptor);
		creation.split_keys = palloc(list_length(change->split_keys) * sizeof(ProtobufCBinaryData));
		foreach(lc, change->split_keys)
			creation.split_keys[creation.n_split_keys++] = to_binary(*(Bytes *) lfirst(lc));
		message = &creation;
	}
	else if (change->action == DELETE_FAMILY)
	{
		deletion.table = request->table;
		deletion.family = to_binary(change->family->name);
		message = &deletion;
	}
	else if (change->family)
	{
		family_request.table = request->table;
		family_request.family = family_message(change->family);
		message = &family_request;
	}
	else if (change->action == MODIFY_TABLE)
		request->schema = schema_message(change->table, change->descriptor);
	return call_master(client, &change_methods[change->action], message,
					   hbase_call_timeout(&client->base), failure);
}

/* Returns NULL if the master cannot be asked, or is still at work when time runs out. */
static const Pb__ProcedureResult *
await_procedure(RpcClient *client, const Pb__Procedure *procedure, Failure *failure)
{
	TimestampTz deadline = hbase_deadline(&client->base);
	const Pb__ProcedureResult *result;

	while ((result = call_master(client, &get_procedure, procedure,
								 hbase_call_timeout(&client->base), failure)) != NULL &&
		   result->state == PROCEDURE_RUNNING)
	{
		TimestampTz next = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), POLL_INTERVAL_MS);

		if (next > deadline)
		{
			failure_set(failure, FAILURE_BUSY, ERRCODE_CONNECTION_FAILURE,
						"The master is still at work on the change, and may yet complete it.");
			return NULL;
		}
		while (GetCurrentTimestamp() < next)
			rpc_wait(&client->base, next);
	}
	failure->not_run = false;
	return result;
}

bool
rpc_change_schema(HBaseClient *base, const SchemaChange *change, Failure *failure)
{
	const Pb__Procedure *procedure = start_procedure((RpcClient *) base, change, failure);
	const Pb__ProcedureResult *result =
		procedure ? await_procedure((RpcClient *) base, procedure, failure) : NULL;
	const Pb__NamedBytes *exception = result && result->error ? result->error->exception : NULL;

	if (exception)
		failure_from_exception(failure, exception->name, from_binary(exception->value), true);
	else if (result && (result->error || result->state != PROCEDURE_FINISHED))
		failure_set(failure, FAILURE_UNCLEAR, ERRCODE_FDW_ERROR,
					"The master does not say what became of the change.");
	else
		return result != NULL;
	return false;
}
