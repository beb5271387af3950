/*
 * liveness.h
 *		Telling a region server that is slow from one that is gone.
 */
#ifndef PHX_LIVENESS_H
#define PHX_LIVENESS_H

#include "src/hbase/rpc/channel.h"

extern void liveness_trust(Channel *channel);
extern TimestampTz liveness_next_check(Channel *channel);
extern bool liveness_check(Channel *channel, Failure *failure);

#endif
