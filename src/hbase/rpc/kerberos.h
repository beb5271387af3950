/*
 * kerberos.h
 *		One client's Kerberos tickets.
 */
#ifndef PHX_KERBEROS_H
#define PHX_KERBEROS_H

#include <gssapi/gssapi_krb5.h>

#include "src/hbase/failure.h"
#include "src/hbase/security.h"

/* All zeros is one that has not logged in yet. */
typedef struct KerberosLogin
{
	krb5_context library;
	krb5_ccache tickets;
	time_t renew_at;
	time_t expires_at;
} KerberosLogin;

/* These never throw.  The first waits for the KDC, and the caller releases what it gives. */
extern bool kerberos_credentials(KerberosLogin *login, const KerberosConfig *config,
								 gss_cred_id_t *credentials, Failure *failure);
extern bool kerberos_server_name(const KerberosConfig *config, const char *host, gss_name_t *name,
								 Failure *failure);
extern void kerberos_fail(Failure *failure, const char *server, OM_uint32 major, OM_uint32 minor);
extern void kerberos_log_out(KerberosLogin *login);

#endif
