/*
 * zookeeper.h
 *		Reading one znode.
 */
#ifndef PHX_ZOOKEEPER_H
#define PHX_ZOOKEEPER_H

#include "src/hbase/address.h"
#include "src/hbase/failure.h"

extern bool zookeeper_read(const Address *server, const char *path, int timeout, Bytes *value,
						   Failure *failure);

#endif
