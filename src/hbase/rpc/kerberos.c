/*
 * kerberos.c
 *		Getting one client's Kerberos tickets from its keytab, and getting them again in time.
 *
 * They stay in a cache of their own, in memory.  Nothing here may fall to the library's defaults,
 * which are the tickets and keys of PostgreSQL's system user.
 */
#include "postgres.h"

#include <time.h>

#include "src/hbase/address.h"
#include "src/hbase/rpc/kerberos.h"

#define RENEWAL_PAUSE_SECONDS 60

#define HOST_PATTERN "/_HOST"
#define MAX_PRINCIPAL_LENGTH 1024

/* A KDC that is away gets a few more tries. */
static void
classify(Failure *failure, krb5_error_code code)
{
	if (code == KRB5_KDC_UNREACH || code == KRB5_REALM_CANT_RESOLVE || code == KRB5_REALM_UNKNOWN)
	{
		failure->kind = FAILURE_UNCLEAR;
		failure->hint = "Check that this host's krb5.conf names the realm's KDC, and that the KDC "
						"is running.";
	}
	else if (code == KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN)
		failure->hint = "The option \"kerberos_service\" must be the cluster's "
						"hbase.regionserver.kerberos.principal, such as 'hbase/_HOST@REALM'. For "
						"_HOST, \"masters\" must have host names.";
}

static krb5_error_code
fetch_ticket(krb5_context library, const KerberosConfig *config, krb5_creds *ticket)
{
	char file[MAXPGPATH + sizeof("FILE:")];
	krb5_principal principal = NULL;
	krb5_keytab keytab = NULL;
	krb5_error_code code;

	if (why_file_is_unusable(config->keytab))
		return KRB5_KT_NOTFOUND;
	snprintf(file, sizeof(file), "FILE:%s", config->keytab);
	if ((code = krb5_parse_name(library, config->principal, &principal)) == 0 &&
		(code = krb5_kt_resolve(library, file, &keytab)) == 0 &&
		(code = krb5_kt_have_content(library, keytab)) == 0)
		code = krb5_get_init_creds_keytab(library, ticket, principal, keytab, 0, NULL, NULL);
	if (keytab)
		krb5_kt_close(library, keytab);
	krb5_free_principal(library, principal);
	return code;
}

static krb5_error_code
log_in(KerberosLogin *login, const KerberosConfig *config)
{
	time_t now = time(NULL);
	krb5_creds ticket = {0};
	krb5_error_code code;

	if ((login->library == NULL && (code = krb5_init_context(&login->library)) != 0) ||
		(login->tickets == NULL &&
		 (code = krb5_cc_new_unique(login->library, "MEMORY", NULL, &login->tickets)) != 0) ||
		(code = fetch_ticket(login->library, config, &ticket)) != 0)
		return code;

	login->renew_at = login->expires_at = 0;
	if ((code = krb5_cc_initialize(login->library, login->tickets, ticket.client)) == 0 &&
		(code = krb5_cc_store_cred(login->library, login->tickets, &ticket)) == 0)
	{
		/* The ticket's times are by the KDC's clock. */
		time_t lifetime = (uint32) ticket.times.endtime - (uint32) ticket.times.authtime;

		login->renew_at = now + lifetime / 2;
		login->expires_at = now + lifetime;
	}
	krb5_free_cred_contents(login->library, &ticket);
	return code;
}

/* Logs in again after half of a ticket's life.  If that fails, the ticket serves to its end. */
bool
kerberos_credentials(KerberosLogin *login, const KerberosConfig *config, gss_cred_id_t *credentials,
					 Failure *failure)
{
	krb5_error_code code = time(NULL) < login->renew_at ? 0 : log_in(login, config);
	OM_uint32 major;
	OM_uint32 minor;

	/* A silent KDC takes long to give up on, so the next sockets do without it. */
	if (code != 0)
		login->renew_at = Min(time(NULL) + RENEWAL_PAUSE_SECONDS, login->expires_at);
	if (code != 0 && time(NULL) >= login->expires_at)
	{
		const char *reason = krb5_get_error_message(login->library, code);
		const char *of_file = why_file_is_unusable(config->keytab);

		failure_set(failure, FAILURE_FATAL, ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION,
					"Could not log in to Kerberos as \"%s\" with keytab \"%s\": %s.",
					config->principal, config->keytab, of_file ? of_file : reason);
		krb5_free_error_message(login->library, reason);
		failure->hint = "PostgreSQL's system user must be able to read the user mapping's "
						"\"keytab\", which must hold the current key of its \"principal\".";
		classify(failure, code);
		return false;
	}
	major = gss_krb5_import_cred(&minor, login->tickets, NULL, NULL, credentials);
	if (GSS_ERROR(major))
		kerberos_fail(failure, "the KDC", major, minor);
	return !GSS_ERROR(major);
}

/* The host's name is taken as it is, since DNS could be made to give another. */
bool
kerberos_server_name(const KerberosConfig *config, const char *host, gss_name_t *name,
					 Failure *failure)
{
	const char *pattern = strstr(config->service, HOST_PATTERN);
	char principal[MAX_PRINCIPAL_LENGTH];
	gss_buffer_desc text = {.value = principal};
	char lowered[MAX_HOST_LENGTH + 1] = "";
	OM_uint32 major;
	OM_uint32 minor;

	for (int i = 0; host[i]; i++)
		lowered[i] = (char) pg_ascii_tolower((unsigned char) host[i]);
	if (pattern)
		snprintf(principal, sizeof(principal), "%.*s/%s%s", (int) (pattern - config->service),
				 config->service, lowered, pattern + strlen(HOST_PATTERN));
	else
		strlcpy(principal, config->service, sizeof(principal));
	text.length = strlen(principal);
	major = gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, name);
	if (GSS_ERROR(major))
		kerberos_fail(failure, host, major, minor);
	return !GSS_ERROR(major);
}

/* Sets the failure from what a function of GSSAPI returned. */
void
kerberos_fail(Failure *failure, const char *server, OM_uint32 major, OM_uint32 minor)
{
	gss_buffer_desc reason = GSS_C_EMPTY_BUFFER;
	bool has_detail = GSS_ROUTINE_ERROR(major) == GSS_S_FAILURE && minor != 0;
	OM_uint32 position = 0;
	OM_uint32 ignored;

	gss_display_status(&ignored, has_detail ? minor : major,
					   has_detail ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &position,
					   &reason);
	failure_set(failure, FAILURE_FATAL, ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION,
				"Kerberos failed with %s: %.*s.", server, (int) reason.length,
				reason.value ? (const char *) reason.value : "");
	gss_release_buffer(&ignored, &reason);
	classify(failure, (krb5_error_code) minor);
}

void
kerberos_log_out(KerberosLogin *login)
{
	if (login->tickets)
		krb5_cc_destroy(login->library, login->tickets);
	if (login->library)
		krb5_free_context(login->library);
	*login = (KerberosLogin){0};
}
