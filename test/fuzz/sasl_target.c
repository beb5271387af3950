/*
 * sasl_target.c
 *		The target for SASL's framing and handshake.
 *
 * No fuzzer can forge a Kerberos token, so during a run GSSAPI is replaced.  A token is then one
 * byte, which says how the library judges it, and the plain text.
 */
#include "postgres.h"

#include "src/hbase/rpc/sasl.h"
#include "test/fuzz/fuzz.h"

#define BYTES_PER_TRANSFER 7
#define ENCRYPTED 'E'
#define SIGNED 'S'
#define CONTINUED 'C'

WRAP(kerberos_credentials);
WRAP(gss_init_sec_context);
WRAP(gss_wrap);
WRAP(gss_unwrap);
WRAP(gss_wrap_size_limit);

/* The layer below: it has the input, and makes the caller wait at every other transfer. */
typedef struct Peer
{
	Layer base;
	Bytes unread;
	bool is_busy;
} Peer;

static bool is_running;

/* With malloc, as gss_release_buffer expects. */
static void
give_buffer(gss_buffer_t buffer, const void *data, size_t length)
{
	*buffer = (gss_buffer_desc){length, length > 0 ? malloc(length) : NULL};
	if (buffer->value)
		memcpy(buffer->value, data, length);
}

static int
first_byte(const gss_buffer_desc *token)
{
	return token->length > 0 ? *(const uint8 *) token->value : 0;
}

bool
wrap_kerberos_credentials(KerberosLogin *login, const KerberosConfig *config,
						  gss_cred_id_t *credentials, Failure *failure)
{
	return is_running || real_kerberos_credentials(login, config, credentials, failure);
}

OM_uint32
wrap_gss_init_sec_context(OM_uint32 *minor, gss_cred_id_t credentials, gss_ctx_id_t *context,
						  gss_name_t server, gss_OID mechanism, OM_uint32 wanted, OM_uint32 time,
						  gss_channel_bindings_t bindings, gss_buffer_t challenge, gss_OID *used,
						  gss_buffer_t response, OM_uint32 *flags, OM_uint32 *lifetime)
{
	if (!is_running)
		return real_gss_init_sec_context(minor, credentials, context, server, mechanism, wanted,
										 time, bindings, challenge, used, response, flags,
										 lifetime);
	*minor = 0;
	*flags = challenge && first_byte(challenge) == ENCRYPTED ? wanted : 0;
	if (challenge == GSS_C_NO_BUFFER)
		return GSS_S_CONTINUE_NEEDED;
	give_buffer(response, challenge->value, challenge->length);
	if (first_byte(challenge) == CONTINUED)
		return GSS_S_CONTINUE_NEEDED;
	return challenge->length > 0 ? GSS_S_COMPLETE : GSS_S_DEFECTIVE_TOKEN;
}

OM_uint32
wrap_gss_wrap(OM_uint32 *minor, gss_ctx_id_t context, int encrypt, gss_qop_t quality,
			  gss_buffer_t plain, int *encrypted, gss_buffer_t token)
{
	if (!is_running)
		return real_gss_wrap(minor, context, encrypt, quality, plain, encrypted, token);
	give_buffer(token, plain->value, plain->length);
	return GSS_S_COMPLETE;
}

OM_uint32
wrap_gss_unwrap(OM_uint32 *minor, gss_ctx_id_t context, gss_buffer_t token, gss_buffer_t plain,
				int *encrypted, gss_qop_t *quality)
{
	if (!is_running)
		return real_gss_unwrap(minor, context, token, plain, encrypted, quality);
	*encrypted = first_byte(token) == ENCRYPTED;
	if (!*encrypted && first_byte(token) != SIGNED)
		return GSS_S_BAD_SIG;
	give_buffer(plain, (const uint8 *) token->value + 1, token->length - 1);
	return GSS_S_COMPLETE;
}

OM_uint32
wrap_gss_wrap_size_limit(OM_uint32 *minor, gss_ctx_id_t context, int encrypt, gss_qop_t quality,
						 OM_uint32 token_size, OM_uint32 *plain_size)
{
	if (!is_running)
		return real_gss_wrap_size_limit(minor, context, encrypt, quality, token_size, plain_size);
	*plain_size = token_size;
	return GSS_S_COMPLETE;
}

static int
peer_send(Layer *layer, Bytes data, Failure *failure)
{
	return Min(data.len, BYTES_PER_TRANSFER);
}

static int
peer_receive(Layer *layer, uint8 *buffer, int size, Failure *failure)
{
	Peer *peer = (Peer *) layer;
	int count = Min(Min(size, peer->unread.len), BYTES_PER_TRANSFER);

	peer->is_busy = !peer->is_busy;
	if (peer->is_busy)
		return 0;
	if (peer->unread.len == 0)
		return socket_lost(layer->socket, "the input has ended", failure);
	memcpy(buffer, peer->unread.data, count);
	peer->unread = bytes_slice(peer->unread, count, peer->unread.len);
	return count;
}

static void
peer_release(Layer *layer)
{
}

static void *
prepare_sasl(const char *protection, List **seeds)
{
	KerberosConfig *config = palloc(sizeof(KerberosConfig));

	*config = (KerberosConfig){"hbase/fuzzer@PHX.TEST", "fuzzer@PHX.TEST",
							   .protection = PROTECTION_BEST_OFFERED};
	for (int level = 0; protection_names[level]; level++)
	{
		if (strcmp(protection, protection_names[level]) == 0)
			config->protection = level;
	}
	return config;
}

/* Nothing may pass either way before the handshake has ended, or with less than the protection. */
static void
check_protection(const Socket *sock, Protection wanted)
{
	const char *agreed = sasl_summary(sock);

	if (agreed == NULL)
		fuzz_fail("data passed during the handshake");
	for (int level = 0; agreed && level < (int) wanted && wanted != PROTECTION_BEST_OFFERED;
		 level++)
	{
		if (strcmp(agreed, protection_names[level]) == 0)
			fuzz_fail("%s was accepted in place of %s", agreed, protection_names[wanted]);
	}
}

static void
run_sasl(void *state, Bytes input)
{
	static const LayerMethods peer_methods = {peer_send, peer_receive, peer_release};
	const KerberosConfig *config = state;
	SocketSet set = {CurrentMemoryContext};
	Socket *sock = palloc(sizeof(Socket));
	uint8 *buffer = palloc(BYTES_PER_TRANSFER);
	KerberosLogin login = {0};
	Failure failure;
	int sent;
	int received;

	socket_init(sock, &set, &(Address){"fuzzer"}, "none", 0);
	((Peer *) layer_push(sock, &peer_methods, sizeof(Peer)))->unread = input;
	sasl_push(sock, config, &login);
	is_running = true;
	while ((sent = layer_send(sock, sock->layer, bytes_of_string("request"), &failure)) >= 0 &&
		   (received = layer_receive(sock, sock->layer, buffer, BYTES_PER_TRANSFER, &failure)) >= 0)
	{
		if (sent + received > 0)
			check_protection(sock, config->protection);
	}
	socket_close(sock);
	is_running = false;
}

const FuzzTarget sasl_target = {"sasl", prepare_sasl, run_sasl};
