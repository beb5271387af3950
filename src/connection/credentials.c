/*
 * credentials.c
 *		The options that say who a role is to HBase, and how its connections are protected.
 *
 * One that would have no effect is an error, since whoever set it is relying on it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "src/connection/credentials.h"
#include "src/connection/options.h"

/* As in libpq, this names no file. */
#define SYSTEM_ROOT_CERTIFICATES "system"

static char *
root_certificate_file(List *options)
{
	char *name = option_trimmed(options, "sslrootcert");

	return name && pg_strcasecmp(name, SYSTEM_ROOT_CERTIFICATES) != 0 ? name : NULL;
}

/* Kerberos's own tools take the name with a prefix too. */
static char *
keytab_file(List *options)
{
	char *name = option_trimmed(options, "keytab");

	return name && strncmp(name, "FILE:", strlen("FILE:")) == 0 ? name + strlen("FILE:") : name;
}

static void
refuse_for_gateway(List *options, const char *name, const char *owner)
{
	if (option_text(options, name))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("option \"%s\" of %s cannot be used with a Thrift gateway", name, owner),
				errdetail("A gateway is spoken to without Kerberos or TLS, and HBase sees every "
						  "request as from the user who runs it."),
				errhint("Drop the option, or give the server the option \"zookeeper\" or "
						"\"masters\"."));
}

static void
refuse_protected_gateway(List *server)
{
	if (option_text(server, "thrift") == NULL)
		return;
	refuse_for_gateway(server, "kerberos_service", "a server");
	refuse_for_gateway(server, "kerberos_protection", "a server");
	if (option_choice(server, "sslmode", TLS_DISABLE) != TLS_DISABLE)
		refuse_for_gateway(server, "sslmode", "a server");
	refuse_for_gateway(server, "sslrootcert", "a server");
}

/* The rules that span a server and a mapping must wait until they are used. */
void
credentials_validate_server(List *options)
{
	if (root_certificate_file(options) && !superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("only a superuser may set option \"sslrootcert\" to a file"),
				errdetail("Nor may others change a server that has it."));
	refuse_protected_gateway(options);
}

static void
report_missing(const HBaseConfig *config, const char *given, const char *missing, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
			errmsg("could not connect to server \"%s\"", config->name),
			errdetail("The option \"%s\" needs the option \"%s\".", given, missing),
			errhint("%s", hint));
}

static void
require_together(const HBaseConfig *config, List *options, const char *given, const char *needed,
				 const char *hint)
{
	if (option_text(options, given) && !option_text(options, needed))
		report_missing(config, given, needed, hint);
}

static void
read_kerberos(List *options, Oid role, HBaseConfig *config)
{
	const char *to_server = "Give the server the principal of HBase, such as 'hbase/_HOST@REALM'.";
	const char *to_mapping =
		psprintf("A superuser must give role \"%s\" a user mapping with \"principal\" and "
				 "\"keytab\". A group's mapping and PostgreSQL's own keys are never used.",
				 GetUserNameFromId(role, false));

	require_together(config, options, "kerberos_protection", "kerberos_service", to_server);
	require_together(config, options, "principal", "kerberos_service", to_server);
	require_together(config, options, "keytab", "kerberos_service", to_server);
	require_together(config, options, "kerberos_service", "keytab", to_mapping);
	require_together(config, options, "kerberos_service", "principal", to_mapping);
	config->kerberos =
		(KerberosConfig){option_trimmed(options, "kerberos_service"),
						 option_trimmed(options, "principal"), keytab_file(options),
						 option_choice(options, "kerberos_protection", PROTECTION_BEST_OFFERED),
						 .impersonates = option_text(options, "user") != NULL};
}

static void
read_tls(List *options, HBaseConfig *config)
{
	bool has_root = option_text(options, "sslrootcert") != NULL;
	TlsMode mode = option_choice(options, "sslmode", has_root ? TLS_VERIFY_FULL : TLS_DISABLE);

	config->tls =
		(TlsConfig){mode, root_certificate_file(options), option_trimmed(options, "sslcert"),
					option_trimmed(options, "sslkey")};
	require_together(config, options, "sslkey", "sslcert", "Give the user mapping both.");
	if (!has_root)
		require_together(config, options, "sslcert", "sslmode",
						 "Give the server sslmode 'verify-full', and its \"sslrootcert\".");

	/* Anyone can get a public authority to sign for some name. */
	if (config->tls.root_certificate == NULL && mode != TLS_VERIFY_FULL && mode != TLS_DISABLE &&
		(has_root || mode == TLS_VERIFY_CA))
		report_missing(config, "sslmode", "sslrootcert",
					   "Name a file. The system's authorities serve only for 'verify-full'.");
}

/* For a configuration that has its name and its seeds. */
void
credentials_read(List *server, List *mapping, Oid role, HBaseConfig *config)
{
	static const char *const identities[] = {"user", "principal", "keytab", "sslcert", "sslkey"};
	List *options = list_concat_copy(server, mapping);

	refuse_protected_gateway(server);
	for (int i = 0; i < lengthof(identities) && config->bootstrap == BOOTSTRAP_THRIFT; i++)
		refuse_for_gateway(mapping, identities[i], "a user mapping");
	read_kerberos(options, role, config);
	read_tls(options, config);
	config->user = option_trimmed(mapping, "user");
	if (config->user == NULL)
		config->user =
			config->kerberos.service ? config->kerberos.principal : GetUserNameFromId(role, false);
}
