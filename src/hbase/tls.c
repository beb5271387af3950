/*
 * tls.c
 *		TLS as a socket's lowest layer, with OpenSSL.
 *
 * Each connection reads the files anew, so a replaced certificate needs no restart.  OpenSSL's
 * queue of errors is shared with the backend's own TLS, and is emptied before and after each use.
 */
#include "postgres.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "src/hbase/tls.h"

/* OpenSSL 1.1 needs no such option. */
#ifndef SSL_OP_IGNORE_UNEXPECTED_EOF
#define SSL_OP_IGNORE_UNEXPECTED_EOF 0
#endif

const char *const tls_mode_names[] = {"disable",   "allow",		  "prefer", "require",
									  "verify-ca", "verify-full", NULL};

typedef struct Tls
{
	Layer base;
	const TlsConfig *config;
	SSL *ssl;		  /* NULL until the socket is connected */
	bool is_declined; /* the server has no TLS, and the mode lets us go on without */
	bool has_received;
} Tls;

static const char *
library_reason(void)
{
	unsigned long error = ERR_peek_error();
	const char *reason = ERR_GET_LIB(error) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(error))
														   : ERR_reason_error_string(error);

	return reason ? reason : "unknown error";
}

static int
refuse(Failure *failure, const char *hint)
{
	failure->hint = hint;
	failure->in_tls = true;
	ERR_clear_error();
	return TRANSFER_FAILED;
}

static bool
refuse_file(const char *option, const char *file, const char *reason, Failure *failure)
{
	failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
				"Could not use the file \"%s\" of option \"%s\": %s.", file, option, reason);
	refuse(failure, "PostgreSQL's system user must be able to read it. It must be PEM, and a key "
					"must belong to its certificate and have no passphrase.");
	return false;
}

/* By default OpenSSL would ask at the server's terminal. */
static int
give_no_passphrase(char *buffer, int size, int is_writing, void *unused)
{
	return 0;
}

static bool
load_files(SSL_CTX *context, const TlsConfig *config, Failure *failure)
{
	const char *root = config->root_certificate;
	const char *key = config->key ? config->key : config->certificate;
	const char *files[][2] = {
		{"sslrootcert", root}, {"sslcert", config->certificate}, {"sslkey", config->key}};

	for (int i = 0; i < (int) lengthof(files); i++)
	{
		const char *reason = files[i][1] ? why_file_is_unusable(files[i][1]) : NULL;

		if (reason)
			return refuse_file(files[i][0], files[i][1], reason, failure);
	}
	SSL_CTX_set_default_passwd_cb(context, give_no_passphrase);
	if (root == NULL && config->mode >= TLS_VERIFY_CA)
		SSL_CTX_set_default_verify_paths(context);
	if (root && SSL_CTX_load_verify_locations(context, root, NULL) != 1)
		return refuse_file("sslrootcert", root, library_reason(), failure);
	if (config->certificate == NULL)
		return true;
	if (SSL_CTX_use_certificate_chain_file(context, config->certificate) != 1)
		return refuse_file("sslcert", config->certificate, library_reason(), failure);
	if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) == 1 &&
		SSL_CTX_check_private_key(context) == 1)
		return true;
	return config->key ? refuse_file("sslkey", key, library_reason(), failure)
					   : refuse_file("sslcert", key,
									 "it has no usable key, and \"sslkey\" is not set", failure);
}

static bool
name_the_host(SSL *ssl, const char *host, bool must_match)
{
	X509_VERIFY_PARAM *wanted = SSL_get0_param(ssl);
	ASN1_OCTET_STRING *number = a2i_IPADDRESS(host);
	bool is_number = number != NULL;

	ASN1_OCTET_STRING_free(number);
	if (is_number)
		return !must_match || X509_VERIFY_PARAM_set1_ip_asc(wanted, host);
	X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return SSL_set_tlsext_host_name(ssl, host) &&
		   (!must_match || X509_VERIFY_PARAM_set1_host(wanted, host, 0));
}

static bool
start_session(Tls *tls, Failure *failure)
{
	const TlsConfig *config = tls->config;
	const Socket *sock = tls->base.socket;
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());

	if (context && !load_files(context, config, failure))
	{
		SSL_CTX_free(context);
		return false;
	}
	tls->ssl = context ? SSL_new(context) : NULL;
	SSL_CTX_free(context);
	if (tls->ssl == NULL || !SSL_set_fd(tls->ssl, sock->fd) ||
		!SSL_set_min_proto_version(tls->ssl,
								   Max(SSL_get_min_proto_version(tls->ssl), TLS1_2_VERSION)) ||
		!name_the_host(tls->ssl, sock->address.host, config->mode == TLS_VERIFY_FULL))
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"Could not set up TLS for %s: %s.", sock->name, library_reason());
		refuse(failure, NULL);
		return false;
	}

	/* Frames have lengths, so a stream that is cut short cannot pass for a whole one. */
	SSL_set_options(tls->ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_set_mode(tls->ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_set_verify(tls->ssl,
				   config->root_certificate || config->mode >= TLS_VERIFY_CA ? SSL_VERIFY_PEER
																			 : SSL_VERIFY_NONE,
				   NULL);
	SSL_set_connect_state(tls->ssl);
	return true;
}

static int
explain_refusal(const Tls *tls, Failure *failure)
{
	const char *server = tls->base.socket->name;
	int reason = ERR_GET_REASON(ERR_peek_error());
	long verdict = SSL_get_verify_result(tls->ssl);

	if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED)
	{
		failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
					"The TLS certificate of %s is not to be trusted: %s.", server,
					X509_verify_cert_error_string(verdict));
		return refuse(failure, verdict == X509_V_ERR_HOSTNAME_MISMATCH ||
									   verdict == X509_V_ERR_IP_ADDRESS_MISMATCH
								   ? "Under sslmode 'verify-full', the certificate must name the "
									 "host as the options or HBase spell it."
								   : "The option \"sslrootcert\" must name the authority that "
									 "signed it.");
	}
	failure_set(failure, FAILURE_FATAL, ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION,
				"The TLS handshake with %s failed: %s.", server, library_reason());
	if (reason >= SSL_AD_REASON_OFFSET && tls->config->certificate)
		return refuse(failure, "The certificate in \"sslcert\" must be valid now, name this host, "
							   "and be signed by an authority that HBase trusts.");
	return refuse(failure,
				  reason >= SSL_AD_REASON_OFFSET
					  ? "HBase may want a client certificate that it trusts and that names this "
						"host. Give one with the user mapping's options \"sslcert\" and \"sslkey\"."
					  : "The option \"sslmode\" asks for TLS, which needs HBase 2.6 with "
						"hbase.server.netty.tls.enabled.");
}

/* Turns what an operation returned into the result of a transfer. */
static int
outcome_of(Tls *tls, int result, Failure *failure)
{
	int system_error = errno;
	int error = SSL_get_error(tls->ssl, result);

	tls->base.has_output = error == SSL_ERROR_WANT_WRITE;
	tls->base.has_input = SSL_pending(tls->ssl) > 0;
	if (result > 0 || error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
		return Max(result, 0);

	/* TLS 1.3 gives its verdict on our certificate only after the handshake. */
	if (error == SSL_ERROR_SSL && !tls->has_received)
		return explain_refusal(tls, failure);
	socket_lost(tls->base.socket,
				error == SSL_ERROR_SSL							  ? library_reason()
				: error == SSL_ERROR_SYSCALL && system_error != 0 ? strerror(system_error)
																  : "the server closed it",
				failure);
	failure->in_tls = !tls->has_received;
	ERR_clear_error();
	return TRANSFER_FAILED;
}

static void
prepare_operation(void)
{
	ERR_clear_error();
	errno = 0;
}

static int
shake_hands(Tls *tls, Failure *failure)
{
	int result;
	int reason;

	prepare_operation();
	if (tls->ssl == NULL && !start_session(tls, failure))
		return TRANSFER_FAILED;
	prepare_operation();
	result = SSL_do_handshake(tls->ssl);
	reason = ERR_GET_LIB(ERR_peek_last_error()) == ERR_LIB_SSL
				 ? ERR_GET_REASON(ERR_peek_last_error())
				 : 0;
	result = outcome_of(tls, result, failure);
	tls->base.is_ready = result > 0;
	if (tls->base.is_ready)
		snprintf(tls->base.summary, sizeof(tls->base.summary), "%s with %s",
				 SSL_get_version(tls->ssl), SSL_get_cipher_name(tls->ssl));

	/* Only a server that gave no TLS answer at all, not even an alert, is taken to have none. */
	if (result == TRANSFER_FAILED && tls->config->mode < TLS_REQUIRE &&
		SSL_get_state(tls->ssl) == TLS_ST_CW_CLNT_HELLO &&
		!(reason >= SSL_AD_REASON_OFFSET && reason <= SSL_AD_REASON_OFFSET + PG_UINT8_MAX))
	{
		tls->base.is_ready = tls->is_declined = true;
		return socket_reconnect(tls->base.socket, failure) ? 0 : TRANSFER_FAILED;
	}
	return result;
}

static int
tls_send(Layer *layer, Bytes data, Failure *failure)
{
	Tls *tls = (Tls *) layer;
	int progress = layer->is_ready ? 1 : shake_hands(tls, failure);

	if (progress <= 0)
		return progress;
	if (tls->is_declined)
		return layer->socket->connecting ? 0 : layer_send(layer->socket, NULL, data, failure);
	layer->has_output = false;
	if (data.len == 0)
		return 0;
	prepare_operation();
	return outcome_of(tls, SSL_write(tls->ssl, data.data, data.len), failure);
}

static int
tls_receive(Layer *layer, uint8 *buffer, int size, Failure *failure)
{
	Tls *tls = (Tls *) layer;
	int progress = layer->is_ready ? 1 : shake_hands(tls, failure);

	if (progress <= 0)
		return progress;
	if (tls->is_declined)
		return layer_receive(layer->socket, NULL, buffer, size, failure);
	prepare_operation();
	progress = outcome_of(tls, SSL_read(tls->ssl, buffer, size), failure);
	tls->has_received = tls->has_received || progress > 0;
	return progress;
}

static void
tls_release(Layer *layer)
{
	SSL_free(((Tls *) layer)->ssl);
}

static const LayerMethods tls_methods = {tls_send, tls_receive, tls_release};

void
tls_push(Socket *sock, const TlsConfig *config)
{
	Tls *tls = layer_push(sock, &tls_methods, sizeof(Tls));

	tls->config = config;
}

const char *
tls_summary(const Socket *sock)
{
	const Layer *layer = layer_find(sock, &tls_methods);

	return layer && layer->summary[0] ? layer->summary : NULL;
}
