/*
 * stored_json.h
 *		The JSON in which definitions are stored.
 */
#ifndef PHX_STORED_JSON_H
#define PHX_STORED_JSON_H

#include "utils/jsonb.h"

#include "src/catalog/plain_table.h"

extern void stored_json_begin(StringInfo out);
extern Bytes stored_json_end(StringInfo out, const char *table_name);
extern void definition_append_json(StringInfo out, const TableDefinition *definition);

/* These raise the error if the JSON is not as they expect. */
extern JsonbContainer *stored_json_parse(Bytes text);
extern JsonbValue stored_json_member(JsonbContainer *object, const char *name, enum jbvType type);
extern List *stored_json_array(JsonbContainer *object, const char *name, enum jbvType type,
							   int max_length);
extern int stored_json_number(JsonbContainer *object, const char *name, int limit);
extern char *stored_json_string(JsonbValue value);
extern void stored_json_refuse(const char *what);
extern TableDefinition *definition_of_json(JsonbContainer *object, const char *hbase_table);

#endif
