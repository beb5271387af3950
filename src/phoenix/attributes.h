/*
 * attributes.h
 *		The attributes by which a scan speaks to Phoenix's coprocessors.
 */
#ifndef PHX_ATTRIBUTES_H
#define PHX_ATTRIBUTES_H

#include "src/encode/layout.h"
#include "src/hbase/query.h"

#define PHOENIX_CLIENT_VERSION 0x050200

extern void phoenix_state_version(HBaseQuery *query);
extern void phoenix_name_empty_cell(HBaseQuery *query, const Layout *layout);
extern void phoenix_hide_expired(HBaseQuery *query, const Layout *layout);
extern void phoenix_limit_silence(HBaseQuery *query, int milliseconds);
extern QueryAttribute *phoenix_ignore_duplicates(void);
extern Bytes phoenix_duplicate_answer(void);

#endif
