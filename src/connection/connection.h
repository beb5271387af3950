/*
 * connection.h
 *		The backend's connections: one for each foreign server and role.
 */
#ifndef PHX_CONNECTION_H
#define PHX_CONNECTION_H

#include "lib/ilist.h"

#include "src/base/cleanup.h"
#include "src/hbase/client.h"

typedef struct Connection
{
	HBaseClient *client; /* owns this struct */
	uint64 serial;		 /* never used again, unlike the address */
	Oid server;
	Oid role;
	char *tenant_id; /* NULL unless the role is confined to a tenant */

	/* The rest is the cache's own. */
	dlist_node link;
	bool is_cached;
	bool is_in_doubt; /* its definition may have changed unnoticed */
	List *definition;
	uint32 server_hash; /* as invalidation messages name them */
	uint32 role_hash;
} Connection;

extern void connection_cache_init(void);
extern Connection *connection_get(Oid server, Oid role);
extern Connection *connection_hold(Connection *connection);
extern bool connection_may_speak_for(const Connection *sender, const Connection *writer);
extern List *connection_list(void);
extern bool connection_close(Oid server);

#endif
