/*
 * reply.h
 *		Where a gateway's reply ends, and whether it is a result or an exception.
 */
#ifndef PHX_THRIFT_REPLY_H
#define PHX_THRIFT_REPLY_H

#include "src/hbase/thrift/call.h"

extern bool reply_take_frame(Link *link, Bytes *frame, Failure *failure);
extern void reply_read(GatewayCall *call);
extern bool reply_was_sound(GatewayCall *call);

#endif
