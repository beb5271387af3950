/*
 * greeting.h
 *		Choosing a gateway, and the calls that wait for their answer.
 */
#ifndef PHX_THRIFT_GREETING_H
#define PHX_THRIFT_GREETING_H

#include "src/hbase/thrift/call.h"

extern GatewayCall *gateway_ask(HBaseClient *client, const char *method, void *arguments,
								int timeout, Failure *failure);
extern bool gateway_answer_was_sound(GatewayCall *call, Failure *failure);

#endif
