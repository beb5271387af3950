/*
 * checkup.c
 *		Walking through the steps of connecting, and saying how each went.
 *
 * It uses clients of its own, so that no cache or open socket hides a fault, and retries nothing.
 */
#include "postgres.h"

#include <netdb.h>

#include "miscadmin.h"

#include "src/base/cleanup.h"
#include "src/hbase/checkup.h"
#include "src/hbase/meta.h"
#include "src/hbase/rpc/sasl.h"
#include "src/hbase/tls.h"

#define SERVERS_AT_ONCE 32

/* A server proves itself by saying that it has no such region, which takes no rights. */
#define ABSENT_REGION "phx_check,,1"

/* A try to read hbase:meta by way of one seed. */
typedef struct Approach
{
	HBaseClient *client;
	bool has_read_meta;
	Failure failure;
} Approach;

void
add_finding(List **findings, const char *step, Verdict verdict, const char *format, ...)
{
	Finding *finding = palloc(sizeof(Finding));
	StringInfoData detail;
	va_list arguments;
	int needed = 0;

	initStringInfo(&detail);
	do
	{
		enlargeStringInfo(&detail, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&detail, format, arguments);
		va_end(arguments);
	} while (needed > 0);
	*finding = (Finding){step, verdict, detail.data};
	*findings = lappend(*findings, finding);
}

/* With a stop, which HBase's own messages lack, and a space. */
char *
as_sentence(const char *text)
{
	return psprintf("%s%s ", text, text[0] != '\0' && text[strlen(text) - 1] == '.' ? "" : ".");
}

/* "advice" serves if the failure has none of its own. */
static void
add_failure(List **findings, const char *step, const Failure *failure, const char *advice)
{
	add_finding(findings, step, VERDICT_BAD, "%s%s", as_sentence(failure->text),
				failure->hint ? failure->hint : advice);
}

static Approach *
approach_by(const HBaseConfig *config, Address *seed)
{
	Approach *approach = palloc0(sizeof(Approach));
	HBaseConfig own = *config;
	Region region;

	/* Each call then has as long as an attempt to connect. */
	own.operation_timeout = (int) Min(own.operation_timeout, 2 * (int64) own.connect_timeout);
	own.seeds = (AddressList){seed, 1};
	approach->client = hbase_client_create(&own);
	hbase_client_unpin_later(approach->client);

	/* Meta has no row for itself, so the best answer is that there is no such table. */
	approach->has_read_meta =
		meta_locate(approach->client, META_TABLE, NO_BYTES, &region, &approach->failure) ||
		approach->failure.sqlstate == ERRCODE_UNDEFINED_TABLE;
	return approach;
}

static bool
was_denied(const Approach *approach)
{
	return approach->failure.sqlstate == ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION ||
		   approach->failure.sqlstate == ERRCODE_INSUFFICIENT_PRIVILEGE;
}

static List *
check_names(const HBaseConfig *config, List **findings)
{
	List *resolved = NIL;

	for (int i = 0; i < config->seeds.count; i++)
	{
		Address *seed = &config->seeds.items[i];
		char number[NI_MAXHOST] = "";
		HostAddresses found = {0};
		Failure failure;

		CHECK_FOR_INTERRUPTS();
		if (!resolve_address(seed, &found, &failure))
		{
			add_finding(findings, "name resolution", VERDICT_BAD,
						"%s Correct the server's option, or add the name to DNS or /etc/hosts.",
						failure.text);
			continue;
		}
		getnameinfo((const struct sockaddr *) &found.items[0].addr, found.items[0].salen, number,
					sizeof(number), NULL, 0, NI_NUMERICHOST);
		add_finding(findings, "name resolution", VERDICT_GOOD, "%s is %s.", seed->host, number);
		resolved = lappend(resolved, seed);
	}
	return resolved;
}

/* Returns the approach that got furthest, or NULL if no seed answered. */
static Approach *
check_seeds(const HBaseConfig *config, List *seeds, List **findings)
{
	static const char *const kinds[] = {[BOOTSTRAP_ZOOKEEPER] = "ZooKeeper",
										[BOOTSTRAP_MASTERS] = "HBase",
										[BOOTSTRAP_THRIFT] = "A Thrift2 gateway"};
	Approach *best = NULL;
	ListCell *lc;

	foreach(lc, seeds)
	{
		Approach *approach = approach_by(config, lfirst(lc));

		if (!approach->client->has_reached_cluster && !approach->failure.in_tls &&
			!was_denied(approach))
		{
			add_failure(findings, "bootstrap", &approach->failure, "Check the server's options.");
			continue;
		}
		add_finding(findings, "bootstrap", VERDICT_GOOD, "%s answers at %s.",
					approach->client->has_reached_cluster ? kinds[config->bootstrap] : "A server",
					address_to_string(lfirst(lc)));
		if (best == NULL || (approach->has_read_meta && !best->has_read_meta))
			best = approach;
	}
	return best;
}

static void
describe_tls(const Socket *sock, const TlsConfig *tls, List **findings)
{
	const char *summary = tls_summary(sock);

	if (summary == NULL)
		add_finding(findings, "tls", VERDICT_NONE, "Not in use; sslmode is %s.",
					tls_mode_names[tls->mode]);
	else
		add_finding(findings, "tls", VERDICT_GOOD, "%s; %s.", summary,
					tls->mode == TLS_VERIFY_FULL ? "the certificate and the host name are verified"
					: tls->root_certificate ? "the certificate is verified, but not the host name"
											: "the certificate is not verified");
}

static void
describe_identity(const Socket *sock, const HBaseConfig *config, List **findings)
{
	if (config->kerberos.service)
		add_finding(findings, "authentication", VERDICT_GOOD,
					"Kerberos as \"%s\"%s, with the protection %s.", config->kerberos.principal,
					config->kerberos.impersonates ? psprintf(", acting for \"%s\"", config->user)
												  : "",
					sasl_summary(sock) ? sasl_summary(sock) : "unknown");
	else if (config->bootstrap == BOOTSTRAP_THRIFT)
		add_finding(findings, "authentication", VERDICT_NONE,
					"None; HBase sees the user who runs the gateway.");
	else
		add_finding(findings, "authentication", VERDICT_NONE,
					"None; HBase believes the name \"%s\".", config->user);
}

static bool
check_meta(const Approach *approach, List **findings)
{
	const HBaseClient *client = approach->client;
	const Socket *sock;

	if (!approach->has_read_meta)
	{
		add_failure(
			findings,
			approach->failure.in_tls ? "tls"
			: was_denied(approach)	 ? "authentication"
									 : "meta",
			&approach->failure,
			client->config.bootstrap == BOOTSTRAP_THRIFT
				? "The gateway must reach the server of hbase:meta, and answer within "
				  "\"connect_timeout\"."
				: "The server of hbase:meta must be running, be reachable from this host, and "
				  "agree with the option \"sslmode\".");
		return false;
	}
	sock = llast(client->sockets.sockets);
	describe_tls(sock, &client->config.tls, findings);
	describe_identity(sock, &client->config, findings);
	add_finding(findings, "meta", VERDICT_GOOD, "hbase:meta can be read%s.",
				client->config.bootstrap == BOOTSTRAP_THRIFT ? " through the gateway"
															 : psprintf(" at %s", sock->name));
	return true;
}

/* Returns the addresses of the live region servers, if the master tells. */
static List *
check_master(HBaseClient *client, List **findings)
{
	List *servers = NIL;
	Failure failure;
	Bytes version;

	if (client->transport->describe_cluster(client, &version, &servers, &failure))
	{
		/* This makes it fit to print. */
		failure_set(&failure, FAILURE_NONE, 0, "%s", bytes_to_string(version));
		add_finding(findings, "master", VERDICT_GOOD, "HBase %s.", failure.text);
	}
	else if (failure.sqlstate == ERRCODE_INSUFFICIENT_PRIVILEGE)
		add_finding(findings, "master", VERDICT_GOOD, "It does not tell this user its version.");
	else
		add_failure(findings, "master", &failure,
					"Reads and writes can do without it, but changes to tables cannot.");
	return servers;
}

static void
judge_probe(const Call *call, const Address *server, List **findings)
{
	if (call->answered && strstr(call->failure.text, "NotServingRegionException"))
		add_finding(findings, "region server", VERDICT_GOOD, "%s answers.",
					address_to_string(server));
	else
		add_failure(findings, "region server", &call->failure,
					"Every region server must be running, and reachable from this host.");
}

static void
probe_servers(HBaseClient *client, List *servers, List **findings)
{
	HBaseQuery query = {.table = META_TABLE};
	KeyRanges keys = {0};
	List *calls = NIL;
	ListCell *server;
	ListCell *call;

	key_ranges_add_key(&keys, bytes_of_string(ABSENT_REGION));
	foreach(server, servers)
	{
		Region region = {bytes_of_string(ABSENT_REGION), .server = *(Address *) lfirst(server)};

		CHECK_FOR_INTERRUPTS();
		calls = lappend(calls, client->transport->get_rows(client, &region, &query, &keys));
		call_hold(llast(calls));
		client->transport->wait(client, 0);
	}
	forboth(call, calls, server, servers)
	{
		call_await(lfirst(call), DT_NOEND);
		judge_probe(lfirst(call), lfirst(server), findings);
	}
}

static int
compare_addresses(const ListCell *a, const ListCell *b)
{
	const Address *first = lfirst(a);
	const Address *second = lfirst(b);
	int order = strcmp(first->host, second->host);

	return order != 0 ? order : first->port - second->port;
}

static void
check_region_servers(HBaseClient *client, List **findings)
{
	List *servers = check_master(client, findings);
	List *batch = NIL;

	servers = list_concat(servers, meta_list_servers(client));
	list_sort(servers, compare_addresses);
	for (int i = 0; i < list_length(servers); i++)
	{
		if (i > 0 &&
			compare_addresses(list_nth_cell(servers, i - 1), list_nth_cell(servers, i)) == 0)
			continue;
		if (list_length(batch) == SERVERS_AT_ONCE)
		{
			/* A large cluster has more servers than a backend may have sockets. */
			probe_servers(client, batch, findings);
			client->transport->disconnect(client);
			batch = NIL;
		}
		batch = lappend(batch, list_nth(servers, i));
	}
	probe_servers(client, batch, findings);
}

/*
 * Adds a Finding for each step that it gets to.  Returns NULL, or a client that can read meta and
 * lasts as long as the current memory context.
 */
HBaseClient *
hbase_check(const HBaseConfig *config, List **findings)
{
	const Approach *approach = check_seeds(config, check_names(config, findings), findings);

	if (approach == NULL || !check_meta(approach, findings))
		return NULL;
	if (approach->client->transport->describe_cluster)
		check_region_servers(approach->client, findings);
	else
		add_finding(findings, "region server", VERDICT_NONE, "Only the gateway speaks to them.");
	return approach->client;
}
