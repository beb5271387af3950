/*
 * tls.h
 *		TLS as a socket's lowest layer.
 */
#ifndef PHX_TLS_H
#define PHX_TLS_H

#include "src/hbase/security.h"
#include "src/hbase/socket.h"

/* The configuration must outlast the connection. */
extern void tls_push(Socket *sock, const TlsConfig *config);

/* NULL unless the socket speaks TLS. */
extern const char *tls_summary(const Socket *sock);

#endif
