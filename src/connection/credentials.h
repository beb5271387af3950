/*
 * credentials.h
 *		The options that say who a role is to HBase, and how its connections are protected.
 */
#ifndef PHX_CREDENTIALS_H
#define PHX_CREDENTIALS_H

#include "src/hbase/client.h"

extern void credentials_validate_server(List *options);
extern void credentials_read(List *server, List *mapping, Oid role, HBaseConfig *config);

#endif
