"""Databases whose encoding or order is not HBase's."""

import pytest
from support import schemas
from support.postgres import Session, new_database

ICU = "LOCALE_PROVIDER icu ICU_LOCALE 'en' ENCODING UTF8"


@pytest.fixture
def pg(cluster, request):
    with Session("postgres") as session:
        if request.param == ICU:
            session.need_icu()
            if session.connection.info.server_version < 150000:
                pytest.skip("ICU databases came with PostgreSQL 15")
    schemas.provide(cluster, [schemas.script_schema("locales")])
    with new_database(cluster, request.param) as session:
        session.import_schema("t_locales")
        yield session


def database(options):
    return pytest.mark.parametrize("pg", [options], indirect=True)


def keys_and_fetched(pg, table, condition):
    query = f"SELECT k FROM {table} WHERE {condition}"
    return " ".join(sorted(pg.column(query))), pg.fetched(query)


def collation_of_key(pg, table):
    return pg.value(f"SELECT pg_collation_for(k) FROM {table} LIMIT 1")


@database("ENCODING LATIN1")
def test_latin1_values(pg):
    assert pg.rows("SELECT k, größe, tags FROM words WHERE k IN ('a', 'é') ORDER BY k") == [
        ("a", "klein", ["é", "ÿ"]),
        ("é", "süß", None),
    ]
    assert pg.value("SELECT octet_length(k) FROM words WHERE k = 'é'") == 1
    assert pg.value("SELECT phx_encode('é'::text, 'VARCHAR')") == "é".encode()
    assert "é" in str(pg.scan("SELECT FROM words WHERE k = 'é'")["Key Ranges"])


@database("ENCODING LATIN1")
def test_latin1_conditions(pg):
    assert keys_and_fetched(pg, "words", "k = 'é'") == ("é", 1)
    assert keys_and_fetched(pg, "words", "k LIKE 'é%'") == ("é éa", 2)
    assert keys_and_fetched(pg, "words", "k > 'é'")[0] == "éa ÿ"
    assert keys_and_fetched(pg, "accented", "true") == ("é éa ÿ", 3)


@database("ENCODING LATIN1")
def test_character_that_the_database_lacks(pg):
    failure = pg.failure("TABLE signs")
    assert (failure.sqlstate, "signs" in failure.context) == ("22P05", True), failure
    assert keys_and_fetched(pg, "signs", "k = 'é'") == ("é", 1)


@database("ENCODING LATIN9")
def test_encoding_with_another_byte_order(pg):
    assert keys_and_fetched(pg, "signs", "k < 'é'")[0] == "a €"
    assert keys_and_fetched(pg, "signs", "k > '€'")[0] == "é"
    assert keys_and_fetched(pg, "signs", "k = '€'") == ("€", 1)
    assert pg.column("SELECT k FROM signs ORDER BY k LIMIT 2") == ["a", "€"]
    assert pg.value("SELECT max(k) FROM signs") == "é"


@database("ENCODING UTF8")
def test_import_needs_no_collation_where_text_sorts_by_bytes(pg):
    assert collation_of_key(pg, "words") == '"default"'
    assert keys_and_fetched(pg, "words", "k < 'a'") == ("A B", 2)


@database(ICU)
def test_imported_keys_sort_by_bytes(pg):
    assert collation_of_key(pg, "words") == '"C"'
    assert pg.value("SELECT pg_collation_for(größe) FROM words LIMIT 1") == '"default"'
    assert keys_and_fetched(pg, "words", "k < 'a'") == ("A B", 2)
    assert keys_and_fetched(pg, "words", "k < 'b' COLLATE \"default\"") == ("A a ab", 8)


@database(ICU)
def test_keys_in_the_order_of_the_database(pg):
    pg.run("""
        CREATE SCHEMA icu;
        IMPORT FOREIGN SCHEMA t_locales FROM SERVER hbase INTO icu
            OPTIONS (import_collate 'false')""")
    assert collation_of_key(pg, "icu.words") == '"default"'
    assert keys_and_fetched(pg, "icu.words", "k < 'b'") == ("A a ab", 8)
    assert keys_and_fetched(pg, "icu.words", "k < 'a' COLLATE \"C\"") == ("A B", 2)
    assert keys_and_fetched(pg, "icu.words", "k IN ('a', 'é')") == ("a é", 2)
    assert keys_and_fetched(pg, "icu.words", "k LIKE 'é%'") == ("é éa", 2)
    assert "collation" in str(pg.scan("SELECT FROM icu.words WHERE k < 'b'")["Kept Local"])
    # A view's WHERE is Phoenix's, so it compares bytes whatever the column's collation.
    assert keys_and_fetched(pg, "icu.accented", "true") == ("é éa ÿ", 3)


@database("ENCODING UTF8")
def test_order_follows_the_collation(pg):
    pg.need_icu()
    by_bytes, by_icu = (
        f'SELECT k FROM words ORDER BY k COLLATE "{name}" LIMIT 3' for name in ("C", "en-x-icu")
    )
    assert (pg.column(by_bytes), pg.fetched(by_bytes)) == (["A", "B", "a"], 3)
    assert (pg.column(by_icu), pg.fetched(by_icu)) == (["a", "A", "ab"], 8)
    assert pg.rows('SELECT min(k COLLATE "en-x-icu"), count(*) FROM words') == [("a", 8)]


@database("ENCODING UTF8")
def test_nondeterministic_collation(pg):
    pg.need_icu()
    pg.run("""
        CREATE COLLATION caseless
            (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        ALTER FOREIGN TABLE words ALTER k TYPE text COLLATE caseless""")
    assert keys_and_fetched(pg, "words", "k = 'a'") == ("A a", 8)
    assert keys_and_fetched(pg, "words", "k IN ('b', 'Z')") == ("B z", 8)
    assert keys_and_fetched(pg, "words", "k = 'a' COLLATE \"C\"") == ("a", 1)
    assert pg.value("SELECT count(DISTINCT k) FROM words") == 7
    assert pg.value("SELECT count(*) FROM (VALUES ('a')) l (v) JOIN words ON k = v") == 2


@database("ENCODING UTF8")
def test_views_change_case_as_java_does(pg, cluster):
    pg.need_icu()
    schemas.provide(cluster, [schemas.script_schema("views")])
    pg.run(
        "IMPORT FOREIGN SCHEMA t_views LIMIT TO (fn_lower, fn_upper) FROM SERVER hbase INTO public"
    )
    assert pg.column("SELECT id FROM fn_lower") == pg.column("SELECT id FROM fn_upper") == [4]
