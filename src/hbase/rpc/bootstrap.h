/*
 * bootstrap.h
 *		Finding the server of hbase:meta.
 */
#ifndef PHX_BOOTSTRAP_H
#define PHX_BOOTSTRAP_H

#include "src/hbase/rpc/channel.h"

extern bool read_server_name(const Pb__ServerName *server, Address *address);
extern bool bootstrap_find_meta(RpcClient *client, Failure *failure);
extern bool bootstrap_find_master(RpcClient *client, int timeout);

#endif
