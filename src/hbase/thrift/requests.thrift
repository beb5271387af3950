// What phx_fdw sends to HBase's Thrift2 gateway.  Replies are read in place, by wire.c.
//
// Only field numbers and wire types must match the gateway's.  Enumerations are plain integers
// here.  A map's keys are strings, which are the same on the wire as binary ones: the generated
// code would lose some of those.  Each struct named "...Call" is the arguments of some methods.

namespace c_glib T

// Reading

struct Column {
  1: required binary family
  2: optional binary qualifier
  3: optional i64 timestamp
}

struct TimeRange {
  1: required i64 start
  2: required i64 stop
}

struct Get {
  1: required binary row
  2: required list<Column> columns
  7: required map<string, binary> attributes
  11: required bool cache_blocks
  15: optional binary filter
}

struct Scan {
  1: required binary start
  2: required binary stop
  3: required list<Column> columns
  4: required i32 caching
  5: optional i32 max_versions
  6: optional TimeRange times
  8: optional i32 max_cells // in one result
  9: required map<string, binary> attributes
  11: required bool reversed
  12: required bool cache_blocks
  14: required i32 read_type
  15: optional i32 limit
  18: optional binary filter
}

struct GetsCall {
  1: required binary table
  2: required list<Get> gets
}

struct ScanCall {
  1: required binary table
  2: required Scan scan
  3: optional i32 max_results
}

struct ScannerCall {
  1: required i32 scanner
  2: optional i32 max_results
}

// Writing

struct ColumnValue {
  1: required binary family
  2: required binary qualifier
  3: required binary value
  4: required i64 timestamp
}

struct Put {
  1: required binary row
  2: required list<ColumnValue> values
  5: required map<string, binary> attributes
  6: optional i32 durability
}

struct Delete {
  1: required binary row
  2: optional list<Column> columns // none: the whole row
  3: optional i64 timestamp
  4: required i32 type
  6: required map<string, binary> attributes
  7: optional i32 durability
}

// It has exactly one.
struct Change {
  1: optional Put put
  2: optional Delete deletion
}

struct RowChanges {
  1: required binary row
  2: required list<Change> changes
}

struct PutsCall {
  1: required binary table
  2: required list<Put> puts
}

struct DeletesCall {
  1: required binary table
  2: required list<Delete> deletes
}

struct RowCall {
  1: required binary table
  2: required RowChanges changes
}

struct GuardedRowCall {
  1: required binary table
  2: required binary row
  3: required binary family
  4: required binary qualifier
  5: required i32 test
  6: required binary value // empty: the cell is absent or empty
  7: required RowChanges changes
}

// Tables

struct TableName {
  1: required string space
  2: required string name
}

// The optional fields stand for properties; see descriptor.c.
struct Family {
  1: required binary name
  2: required map<string, binary> properties
  3: required map<string, binary> settings
  4: optional i32 block_size
  5: optional i32 bloom_filter
  6: optional i32 compression
  8: optional i32 block_encoding
  9: optional i32 keep_deleted
  10: optional i32 max_versions
  11: optional i32 min_versions
  12: optional i32 scope
  13: optional i32 ttl
  14: optional bool block_cache
  20: optional bool in_memory
}

struct Descriptor {
  1: required TableName table
  2: required list<Family> families
  3: required map<string, binary> properties
  4: optional i32 durability
}

struct Space {
  1: required string name
}

struct EmptyCall {}

struct NameCall {
  1: required string name
}

struct SpaceCall {
  1: required Space space
}

struct TableCall {
  1: required TableName table
}

struct DescriptorCall {
  1: required Descriptor descriptor
  2: optional list<binary> split_keys
}

struct FamilyNameCall {
  1: required TableName table
  2: required binary family
}

struct FamilyCall {
  1: required TableName table
  2: required Family family
}
