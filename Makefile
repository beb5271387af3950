# These goals set up all they need, PostgreSQL's headers included, so they must not need PGXS.
ifneq ($(filter demo test bench lint stop,$(MAKECMDGOALS)),)
include dev/targets.mk
else

EXTENSION = phx_fdw
MODULE_big = phx_fdw
PGFILEDESC = "phx_fdw - foreign data wrapper for Apache HBase and Apache Phoenix"
DATA = phx_fdw--0.1.sql

PROTO_SOURCES = $(patsubst %.proto,%.pb-c.c,$(wildcard src/*/*.proto src/*/*/*.proto))
PROTO_HEADERS = $(PROTO_SOURCES:.c=.h)
SOURCES = $(sort phx_fdw.c $(wildcard src/*/*.c src/*/*/*.c) $(PROTO_SOURCES))
OBJS = $(SOURCES:.c=.o)

PG_CFLAGS = -MMD -MP -fno-semantic-interposition
SHLIB_LINK = -Wl,--version-script=phx_fdw.map -lprotobuf-c -lzookeeper_st -lm
EXTRA_CLEAN = $(PROTO_SOURCES) $(PROTO_HEADERS) $(OBJS:.o=.d)

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))

# No function here is called from an expression, so JIT has no use for bitcode.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

%.pb-c.c %.pb-c.h: %.proto
	protoc-c --c_out=. $<

$(OBJS): | $(PROTO_HEADERS)
.SECONDARY: $(PROTO_SOURCES)
-include $(OBJS:.o=.d)

.PHONY: print-cflags
print-cflags:
	@echo $(CPPFLAGS)

endif
