/*
 * bson.h
 *		From a BSON document to JSON text.
 */
#ifndef PHX_BSON_H
#define PHX_BSON_H

#include "src/base/bytes.h"

extern bool bson_to_json(Bytes document, StringInfo json);

#endif
