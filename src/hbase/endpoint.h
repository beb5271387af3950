/*
 * endpoint.h
 *		Calling a coprocessor's method on the region that holds a row.
 */
#ifndef PHX_ENDPOINT_H
#define PHX_ENDPOINT_H

#include "src/hbase/client.h"

typedef struct EndpointCall
{
	const char *table;
	Bytes row;
	const char *service;
	const char *method;
	Bytes request;
	bool may_have_run; /* set if a try before the one that was answered did */
} EndpointCall;

extern bool hbase_has_endpoints(const HBaseClient *client);
extern Bytes hbase_call_endpoint(HBaseClient *client, EndpointCall *call);

#endif
