# With PHX_SANITIZE set, the library is built under ASan and UBSan, and has the fuzz targets in it.

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan
CLANG_RUNTIME := $(shell clang -print-runtime-dir)
FUZZ_OBJS = $(patsubst %.c,%.o,$(wildcard test/fuzz/*.c))

# The library's calls of these go to the functions in test/fuzz that are declared with WRAP.
WRAPPED = AllocSetContextCreateInternal GetCurrentTimestamp WaitLatch pg_usleep \
	getaddrinfo connect send recv socket_set_wait reader_next \
	kerberos_credentials gss_init_sec_context gss_wrap gss_unwrap gss_wrap_size_limit

override CC = clang
override CFLAGS = -w -O1 -gline-tables-only -fPIC -fno-strict-aliasing -fno-omit-frame-pointer -MMD -MP \
	$(SANITIZERS) -fsanitize=fuzzer-no-link
override CPPFLAGS += -U_FORTIFY_SOURCE
OBJS += $(FUZZ_OBJS)
SHLIB_LINK += $(WRAPPED:%=-Wl,--wrap=%) $(CLANG_RUNTIME)/libclang_rt.fuzzer_no_main-$(shell uname -m).a -lstdc++
