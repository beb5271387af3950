/*
 * sasl.h
 *		Kerberos as a socket's top layer.
 */
#ifndef PHX_SASL_H
#define PHX_SASL_H

#include "src/hbase/rpc/kerberos.h"
#include "src/hbase/socket.h"

/* The layer sends the preamble itself.  Both arguments must outlast the connection. */
extern void sasl_push(Socket *sock, const KerberosConfig *config, KerberosLogin *login);

/* The name of the agreed protection, or NULL. */
extern const char *sasl_summary(const Socket *sock);

#endif
