/*
 * security.h
 *		How a client proves who it is, and what it demands of the servers.
 */
#ifndef PHX_SECURITY_H
#define PHX_SECURITY_H

/* From the weakest to the strongest.  SASL's mask has a bit for each, in this order. */
typedef enum Protection
{
	PROTECTION_AUTHENTICATION,
	PROTECTION_INTEGRITY,
	PROTECTION_PRIVACY,
	PROTECTION_BEST_OFFERED,
} Protection;

typedef struct KerberosConfig
{
	char *service; /* the servers' principal; NULL for no Kerberos */
	char *principal;
	char *keytab;
	Protection protection; /* the least that will do */
	bool impersonates;
} KerberosConfig;

/* libpq's sslmode. */
typedef enum TlsMode
{
	TLS_DISABLE,
	TLS_ALLOW,
	TLS_PREFER,
	TLS_REQUIRE,
	TLS_VERIFY_CA,
	TLS_VERIFY_FULL,
} TlsMode;

typedef struct TlsConfig
{
	TlsMode mode;
	char *root_certificate; /* NULL for those of the system */
	char *certificate;
	char *key;
} TlsConfig;

/* Both end with NULL. */
extern const char *const protection_names[];
extern const char *const tls_mode_names[];

extern const char *why_file_is_unusable(const char *path);

#endif
