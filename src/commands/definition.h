/*
 * definition.h
 *		The CREATE FOREIGN TABLE statement for a Phoenix table.
 */
#ifndef PHX_DEFINITION_H
#define PHX_DEFINITION_H

#include "src/encode/layout.h"

/* What a definition depends on, beside the layout. */
typedef struct ImportTarget
{
	const char *server_name;
	const char *local_name;
	bool hide_tenant;
	bool collate_keys;
} ImportTarget;

extern char *column_definition(const Layout *layout, const LayoutColumn *column,
							   const ImportTarget *target, List *taken_names);
extern char *table_definition(const Layout *layout, const ImportTarget *target);

#endif
