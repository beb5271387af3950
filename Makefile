# These goals set up all they need, PostgreSQL's headers included, so they must not need PGXS.
ifneq ($(filter deb dist test-packages test-versions demo test faults soak fuzz sanitize bench lint stop,$(MAKECMDGOALS)),)
include dev/targets.mk
else

EXTENSION = phx_fdw
MODULE_big = phx_fdw
PGFILEDESC = "phx_fdw - foreign data wrapper for Apache HBase and Apache Phoenix"
DATA = phx_fdw--1.0.sql

PROTO_SOURCES = $(patsubst %.proto,%.pb-c.c,$(wildcard src/*/*.proto src/*/*/*.proto))
PROTO_HEADERS = $(PROTO_SOURCES:.c=.h)
THRIFT_TYPES = src/hbase/thrift/gen-c_glib/t_requests_types
SOURCES = $(sort phx_fdw.c $(wildcard src/*/*.c src/*/*/*.c) $(PROTO_SOURCES) $(THRIFT_TYPES).c)
OBJS = $(SOURCES:.c=.o)

THRIFT_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags thrift_c_glib))
THRIFT_LIBS := $(shell pkg-config --libs thrift_c_glib)

PG_CFLAGS = -MMD -MP -fno-semantic-interposition
SHLIB_LINK = -Wl,--version-script=phx_fdw.map -lprotobuf-c -lzookeeper_st $(THRIFT_LIBS) -lm \
	-lgssapi_krb5 -lkrb5 -lssl -lcrypto
EXTRA_CLEAN = $(PROTO_SOURCES) $(PROTO_HEADERS) $(THRIFT_TYPES).[ch] $(OBJS:.o=.d) test/unit/unit

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))

# No function here is called from an expression, so JIT has no use for bitcode.
override with_llvm = no

ifdef PHX_SANITIZE
include test/fuzz/sanitize.mk
endif

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

%.pb-c.c %.pb-c.h: %.proto
	protoc-c --c_out=. $<

# The generated finalizers do not call their parent's, so that every object would leak.
src/hbase/thrift/gen-c_glib/t_%_types.c src/hbase/thrift/gen-c_glib/t_%_types.h: src/hbase/thrift/%.thrift
	thrift --gen c_glib -o $(<D) $<
	sed -i '/THRIFT_UNUSED_VAR (tobject);/a G_OBJECT_CLASS (g_type_class_peek (THRIFT_TYPE_STRUCT))->finalize (object);' $(THRIFT_TYPES).c

# Only this folder may see GLib.
src/hbase/thrift/%.o: override CPPFLAGS += $(THRIFT_CPPFLAGS)
$(THRIFT_TYPES).o: override CFLAGS += -w

$(OBJS): | $(PROTO_HEADERS) $(THRIFT_TYPES).h
.SECONDARY: $(PROTO_SOURCES) $(THRIFT_TYPES).c
-include $(OBJS:.o=.d)

# The unit tests link with PostgreSQL's frontend libraries in place of the server.
UNIT_SOURCES = $(wildcard test/unit/*.c) $(PROTO_SOURCES) \
	$(addprefix src/base/,bytes.c key_range.c row.c) \
	$(addprefix src/encode/,compound.c decimal.c member_key.c ordinal.c row_key.c stored_type.c) \
	$(addprefix src/pushdown/,key_box.c key_plan.c key_set.c) \
	$(addprefix src/hbase/,protobuf.c rpc/wire.c thrift/rows.c thrift/wire.c)

test/unit/unit: $(UNIT_SOURCES) $(wildcard src/*/*.h src/*/*/*.h test/unit/*.h)
	$(CC) $(filter-out -MMD -MP,$(CFLAGS)) $(CPPFLAGS) -O1 -fsanitize=address,undefined \
		-fno-sanitize-recover=all $(UNIT_SOURCES) -L$(pkglibdir) -L$(libdir) \
		-lpgcommon -lpgport -lprotobuf-c -lm -o $@

.PHONY: print-cflags
print-cflags:
	@echo $(CPPFLAGS) $(THRIFT_CPPFLAGS)

endif
