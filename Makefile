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
EXTRA_CLEAN = $(PROTO_SOURCES) $(PROTO_HEADERS) $(OBJS:.o=.d) test/unit/unit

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

# The unit tests link with PostgreSQL's frontend libraries in place of the server.
UNIT_SOURCES = $(wildcard test/unit/*.c src/base/*.c) $(PROTO_SOURCES) \
	$(addprefix src/encode/,compound.c decimal.c ordinal.c row_key.c stored_type.c) \
	$(addprefix src/pushdown/,key_box.c key_plan.c key_set.c) \
	src/hbase/protobuf.c src/hbase/rpc/wire.c

test/unit/unit: $(UNIT_SOURCES) $(wildcard src/*/*.h src/*/*/*.h test/unit/*.h)
	$(CC) $(filter-out -MMD -MP,$(CFLAGS)) $(CPPFLAGS) -O1 -fsanitize=address,undefined \
		-fno-sanitize-recover=all $(UNIT_SOURCES) -L$(pkglibdir) -L$(libdir) \
		-lpgcommon -lpgport -lprotobuf-c -lm -o $@

.PHONY: print-cflags
print-cflags:
	@echo $(CPPFLAGS)

endif
