/*
 * sasl.c
 *		SASL's GSSAPI mechanism (RFC 4752), as HBase frames it.
 *
 * We send a length and a token.  In the handshake the server sends a status and then the same, or
 * after a bad status a class and a message.  Later, integrity and privacy wrap the stream in such
 * tokens, with no status.  Cyrus SASL is of no use, since HBase ignores the agreed size of tokens.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "src/hbase/rpc/sasl.h"
#include "src/hbase/rpc/wire.h"

#define SASL_SUCCESS 0
#define SASL_ERROR 1
#define SWITCH_TO_SIMPLE ((uint32) -88)

#define LENGTH_SIZE 4
#define OFFER_SIZE 4

/* For all that we send, and for what we take from a server that is not yet known. */
#define SMALL_TOKEN_BYTES 65536

/* The server wraps each reply whole. */
#define LARGE_TOKEN_BYTES ((MAX_FRAME_MEGABYTES << 20) + 1024)

#define WANTED_FLAGS                                                                               \
	(GSS_C_MUTUAL_FLAG | GSS_C_REPLAY_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG |              \
	 GSS_C_CONF_FLAG)

const char *const protection_names[] = {"authentication", "integrity", "privacy", NULL};

/* The next thing to arrive. */
typedef enum Expected
{
	EXPECT_STATUS,
	EXPECT_CHALLENGE,
	EXPECT_ERROR_CLASS,
	EXPECT_ERROR_MESSAGE,
	EXPECT_VERDICT, /* our last token gets an answer only if it is refused */
	EXPECT_DATA,
} Expected;

typedef struct Sasl
{
	Layer base;
	const KerberosConfig *config;
	KerberosLogin *login;
	gss_cred_id_t credentials;
	gss_name_t server;
	gss_ctx_id_t context;
	bool is_established;
	Protection protection;
	OM_uint32 chunk_size; /* the most to wrap at once */

	Expected expected;
	uint8 number[LENGTH_SIZE]; /* a status or a length */
	int number_filled;
	uint8 *token;
	int token_length;
	int token_filled;
	gss_buffer_desc unwrapped;
	Bytes unread; /* of that */

	Bytes unsent;
	uint8 output[PREAMBLE_SIZE + LENGTH_SIZE + SMALL_TOKEN_BYTES];
} Sasl;

static int
reject(const Sasl *sasl, const char *problem, Failure *failure)
{
	failure_set(failure, FAILURE_FATAL, ERRCODE_PROTOCOL_VIOLATION, "%s %s.",
				sasl->base.socket->name, problem);
	return TRANSFER_FAILED;
}

static int
refuse(const Sasl *sasl, const char *problem, const char *hint, Failure *failure)
{
	reject(sasl, problem, failure);
	failure->sqlstate = ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION;
	failure->hint = hint;
	return TRANSFER_FAILED;
}

static int
library_failed(const Sasl *sasl, OM_uint32 major, OM_uint32 minor, Failure *failure)
{
	kerberos_fail(failure, sasl->base.socket->name, major, minor);
	return TRANSFER_FAILED;
}

/* Puts a token after "offset" bytes of the output, which must be otherwise empty.  Releases it. */
static int
queue_token(Sasl *sasl, int offset, gss_buffer_t token, Failure *failure)
{
	bool fits = token->length <= SMALL_TOKEN_BYTES;
	uint32 length = pg_hton32(token->length);
	OM_uint32 ignored;

	if (fits)
	{
		memcpy(sasl->output + offset, &length, LENGTH_SIZE);
		if (token->length > 0)
			memcpy(sasl->output + offset + LENGTH_SIZE, token->value, token->length);
		sasl->unsent = bytes_make(sasl->output, offset + LENGTH_SIZE + token->length);
		sasl->base.has_output = true;
	}
	gss_release_buffer(&ignored, token);
	return fits ? 1 : refuse(sasl, "cannot be sent a ticket of over 64 kB", NULL, failure);
}

static int
queue_wrapped(Sasl *sasl, Bytes data, bool encrypt, Failure *failure)
{
	gss_buffer_desc plain = {data.len, (void *) data.data};
	gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
	OM_uint32 minor;
	OM_uint32 major =
		gss_wrap(&minor, sasl->context, encrypt, GSS_C_QOP_DEFAULT, &plain, NULL, &token);

	return GSS_ERROR(major) ? library_failed(sasl, major, minor, failure)
							: queue_token(sasl, 0, &token, failure);
}

/* Sets sasl->unread.  Any status but completion tells of a forged, lost or repeated token. */
static int
unwrap(Sasl *sasl, gss_buffer_t token, Failure *failure)
{
	int was_encrypted;
	OM_uint32 major;
	OM_uint32 minor;

	gss_release_buffer(&minor, &sasl->unwrapped);
	major = gss_unwrap(&minor, sasl->context, token, &sasl->unwrapped, &was_encrypted, NULL);
	if (major != GSS_S_COMPLETE)
		return reject(sasl, "sent a message that fails Kerberos's check of integrity", failure);
	if (sasl->protection == PROTECTION_PRIVACY && !was_encrypted)
		return reject(sasl, "sent a message without the agreed encryption", failure);
	sasl->unread = bytes_make(sasl->unwrapped.value, sasl->unwrapped.length);
	return 1;
}

static int
establish(Sasl *sasl, int offset, gss_buffer_t challenge, Failure *failure)
{
	gss_buffer_desc response = GSS_C_EMPTY_BUFFER;
	OM_uint32 flags = 0;
	OM_uint32 minor;
	OM_uint32 ignored;
	OM_uint32 major = gss_init_sec_context(
		&minor, sasl->credentials, &sasl->context, sasl->server, (gss_OID) gss_mech_krb5,
		WANTED_FLAGS, 0, GSS_C_NO_CHANNEL_BINDINGS, challenge, NULL, &response, &flags, NULL);

	if (major == GSS_S_COMPLETE && (flags & WANTED_FLAGS) != WANTED_FLAGS)
		major = GSS_S_UNAVAILABLE;
	if (GSS_ERROR(major))
	{
		gss_release_buffer(&ignored, &response);
		return library_failed(sasl, major, minor, failure);
	}
	sasl->is_established = major == GSS_S_COMPLETE;
	return queue_token(sasl, offset, &response, failure);
}

static int
begin(Sasl *sasl, Failure *failure)
{
	Socket *sock = sasl->base.socket;
	int result;

	if (!kerberos_server_name(sasl->config, sock->address.host, &sasl->server, failure) ||
		!kerberos_credentials(sasl->login, sasl->config, &sasl->credentials, failure))
		return TRANSFER_FAILED;
	memcpy(sasl->output, KERBEROS_PREAMBLE, PREAMBLE_SIZE);
	result = establish(sasl, PREAMBLE_SIZE, GSS_C_NO_BUFFER, failure);

	/* The KDC's time is not the server's fault. */
	socket_restart_connect_timeout(sock);
	return result;
}

/* The cheapest that will do, unless the best is wanted.  -1 if there is none. */
static int
choose_protection(Protection wanted, int offered)
{
	bool best = wanted == PROTECTION_BEST_OFFERED;

	for (int level = best ? PROTECTION_PRIVACY : (int) wanted;
		 level >= 0 && level <= PROTECTION_PRIVACY; level += best ? -1 : 1)
	{
		if (offered & (1 << level))
			return level;
	}
	return -1;
}

/* The offer and the answer are a mask of protections, and the size of the largest token. */
static int
answer_offer(Sasl *sasl, gss_buffer_t token, Failure *failure)
{
	uint8 answer[OFFER_SIZE] = {0};
	OM_uint32 minor;
	Bytes offer;
	int level;

	if (unwrap(sasl, token, failure) < 0)
		return TRANSFER_FAILED;
	offer = sasl->unread;
	sasl->unread = NO_BYTES;
	if (offer.len != OFFER_SIZE)
		return reject(sasl, "sent a malformed offer of protection", failure);
	if ((level = choose_protection(sasl->config->protection, offer.data[0])) < 0)
		return refuse(sasl,
					  "offers less protection than the option \"kerberos_protection\" asks for",
					  "Raise the cluster's hbase.rpc.protection, or lower the option.", failure);
	sasl->protection = level;
	answer[0] = 1 << level;
	if (level != PROTECTION_AUTHENTICATION)
	{
		memset(answer + 1, 0xFF, OFFER_SIZE - 1);
		gss_wrap_size_limit(&minor, sasl->context, level == PROTECTION_PRIVACY, GSS_C_QOP_DEFAULT,
							Min(read_big_endian(offer.data + 1, 3), SMALL_TOKEN_BYTES),
							&sasl->chunk_size);
		if (sasl->chunk_size == 0)
			return reject(sasl, "offers no room for a message", failure);
	}
	strlcpy(sasl->base.summary, protection_names[level], sizeof(sasl->base.summary));
	sasl->base.is_ready = true;
	sasl->expected = EXPECT_VERDICT;
	return queue_wrapped(sasl, bytes_make(answer, OFFER_SIZE), false, failure);
}

static int
report_refusal(Sasl *sasl, const gss_buffer_desc *message, Failure *failure)
{
	failure_set(failure, FAILURE_UNCLEAR, ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION,
				"%s refused the Kerberos ticket of \"%s\": %.*s.", sasl->base.socket->name,
				sasl->config->principal, (int) message->length, (const char *) message->value);
	failure->hint = "Check the option \"kerberos_service\", and that the clocks agree. HBase's log "
					"has the reason.";

	/* The server may have a new key, so the next try gets new tickets. */
	sasl->login->renew_at = 0;
	return TRANSFER_FAILED;
}

static int
take_token(Sasl *sasl, gss_buffer_t token, Failure *failure)
{
	switch (sasl->expected)
	{
		case EXPECT_CHALLENGE:
			if (sasl->unsent.len > 0)
				return reject(sasl, "answered before it was asked", failure);
			sasl->expected = EXPECT_STATUS;
			return sasl->is_established ? answer_offer(sasl, token, failure)
										: establish(sasl, 0, token, failure);
		case EXPECT_ERROR_CLASS:
			sasl->expected = EXPECT_ERROR_MESSAGE;
			return 1;
		case EXPECT_ERROR_MESSAGE:
			return report_refusal(sasl, token, failure);
		default:
			return unwrap(sasl, token, failure);
	}
}

static int
take_length(Sasl *sasl, uint32 length, Failure *failure)
{
	if (sasl->expected == EXPECT_CHALLENGE && length == SWITCH_TO_SIMPLE)
		return refuse(sasl, "does not use Kerberos",
					  "Drop the option \"kerberos_service\" if the cluster is meant to be open.",
					  failure);
	if (sasl->expected != EXPECT_DATA && length > SMALL_TOKEN_BYTES)
		return reject(sasl, "announced a Kerberos token of over 64 kB", failure);
	if (length > LARGE_TOKEN_BYTES)
	{
		reject(sasl, "announced a reply of over " CppAsString2(MAX_FRAME_MEGABYTES) " MB", failure);
		failure->too_large = true;
		return TRANSFER_FAILED;
	}
	sasl->token =
		MemoryContextAllocExtended(sasl->base.socket->set->context, length, MCXT_ALLOC_NO_OOM);
	sasl->token_length = (int) length;
	sasl->token_filled = 0;
	if (sasl->token)
		return 1;
	failure_set(failure, FAILURE_FATAL, ERRCODE_OUT_OF_MEMORY, "Out of memory.");
	return TRANSFER_FAILED;
}

static int
take_number(Sasl *sasl, uint32 number, Failure *failure)
{
	if (sasl->expected != EXPECT_STATUS && sasl->expected != EXPECT_VERDICT)
		return take_length(sasl, number, failure);

	/* No frame and no token is one byte long. */
	if (number == SASL_ERROR)
		sasl->expected = EXPECT_ERROR_CLASS;
	else if (sasl->expected == EXPECT_VERDICT)
	{
		sasl->expected = EXPECT_DATA;
		if (sasl->protection != PROTECTION_AUTHENTICATION)
			return take_length(sasl, number, failure);
		sasl->unread = bytes_make(sasl->number, LENGTH_SIZE);
	}
	else if (number == SASL_SUCCESS)
		sasl->expected = EXPECT_CHALLENGE;
	else
		return reject(sasl, "sent something that is not an answer to Kerberos", failure);
	return 1;
}

/* Returns 1 once the buffer is full. */
static int
fill(Sasl *sasl, uint8 *buffer, int size, int *filled, Failure *failure)
{
	while (*filled < size)
	{
		int received = layer_receive(sasl->base.socket, sasl->base.below, buffer + *filled,
									 size - *filled, failure);

		if (received <= 0)
			return received;
		*filled += received;
	}
	return 1;
}

/* Deals with at most one token, so that no server can keep us from our interrupts. */
static int
receive_token(Sasl *sasl, Failure *failure)
{
	int progress;

	while (sasl->token == NULL)
	{
		if ((progress = fill(sasl, sasl->number, LENGTH_SIZE, &sasl->number_filled, failure)) <= 0)
			return progress;
		sasl->number_filled = 0;
		progress = take_number(sasl, read_big_endian(sasl->number, LENGTH_SIZE), failure);
		if (progress < 0 || sasl->unread.len > 0)
			return progress;
	}
	if ((progress = fill(sasl, sasl->token, sasl->token_length, &sasl->token_filled, failure)) <= 0)
		return progress;
	progress = take_token(sasl, &(gss_buffer_desc){sasl->token_length, sasl->token}, failure);
	pfree(sasl->token);
	sasl->token = NULL;
	return progress;
}

static int
sasl_receive(Layer *layer, uint8 *buffer, int size, Failure *failure)
{
	Sasl *sasl = (Sasl *) layer;
	OM_uint32 ignored;

	if (sasl->unread.len == 0)
	{
		if (sasl->expected == EXPECT_DATA && sasl->protection == PROTECTION_AUTHENTICATION)
			return layer_receive(layer->socket, layer->below, buffer, size, failure);
		if (receive_token(sasl, failure) == TRANSFER_FAILED)
			return TRANSFER_FAILED;
	}
	if ((size = Min(size, sasl->unread.len)) > 0)
		memcpy(buffer, sasl->unread.data, size);
	sasl->unread = bytes_slice(sasl->unread, size, sasl->unread.len);
	layer->has_input = sasl->unread.len > 0;
	if (!layer->has_input)
		gss_release_buffer(&ignored, &sasl->unwrapped);
	return size;
}

static int
sasl_send(Layer *layer, Bytes data, Failure *failure)
{
	Sasl *sasl = (Sasl *) layer;
	int sent;

	if (sasl->server == GSS_C_NO_NAME && begin(sasl, failure) == TRANSFER_FAILED)
		return TRANSFER_FAILED;
	if (sasl->unsent.len > 0)
	{
		if ((sent = layer_send(layer->socket, layer->below, sasl->unsent, failure)) < 0)
			return sent;
		sasl->unsent = bytes_slice(sasl->unsent, sent, sasl->unsent.len);
		layer->has_output = sasl->unsent.len > 0;
	}
	if (layer->has_output)
		return 0;
	if (!layer->is_ready || data.len == 0)
		return layer_send(layer->socket, layer->below, NO_BYTES, failure);
	if (sasl->protection == PROTECTION_AUTHENTICATION)
	{
		/* A failure would hide how much had left by then. */
		layer->socket->has_sent = true;
		return layer_send(layer->socket, layer->below, data, failure);
	}

	data.len = Min(data.len, (int) sasl->chunk_size);
	return queue_wrapped(sasl, data, sasl->protection == PROTECTION_PRIVACY, failure) < 0
			   ? TRANSFER_FAILED
			   : data.len;
}

static void
sasl_release(Layer *layer)
{
	Sasl *sasl = (Sasl *) layer;
	OM_uint32 ignored;

	if (sasl->token)
		pfree(sasl->token);
	gss_release_buffer(&ignored, &sasl->unwrapped);
	gss_delete_sec_context(&ignored, &sasl->context, GSS_C_NO_BUFFER);
	gss_release_name(&ignored, &sasl->server);
	gss_release_cred(&ignored, &sasl->credentials);
}

static const LayerMethods sasl_methods = {sasl_send, sasl_receive, sasl_release};

void
sasl_push(Socket *sock, const KerberosConfig *config, KerberosLogin *login)
{
	Sasl *sasl = layer_push(sock, &sasl_methods, sizeof(Sasl));

	sasl->config = config;
	sasl->base.hint_if_dismissed = "If the server is up, its hadoop.security.auth_to_local may "
								   "have no rule for the user mapping's \"principal\" or \"user\".";
	sasl->login = login;
}

const char *
sasl_summary(const Socket *sock)
{
	const Layer *layer = layer_find(sock, &sasl_methods);

	return layer && layer->is_ready ? layer->summary : NULL;
}
