\i sql/setup.psql

-- What IMPORT gives. Row 1 has modest values, row 2 extreme ones, and row 3 none.
IMPORT FOREIGN SCHEMA t_types FROM SERVER hbase INTO public;
SELECT attname, format_type(atttypid, atttypmod),
       array_to_string(rows_of(format('SELECT id, %I FROM samples', attname)), ' ')
    FROM pg_attribute WHERE attrelid = 'samples'::regclass AND attnum > 1 ORDER BY attnum;

-- Each column declared as each type: rows 1 and 2, or the error for either.
CREATE FUNCTION read_row(id int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    value text;
BEGIN
    EXECUTE format('SELECT format(''%%L'', v) FROM declared WHERE id = %s', id) INTO STRICT value;
    RETURN value;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
CREATE FUNCTION declare_as(columns text[], types text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    name text;
    type text;
BEGIN
    FOREACH name IN ARRAY columns LOOP
        FOREACH type IN ARRAY types LOOP
            EXECUTE format('CREATE FOREIGN TABLE declared (id int, v %s OPTIONS (column_name %L))
                SERVER hbase OPTIONS (schema_name ''T_TYPES'', table_name ''SAMPLES'')',
                type, upper(name));
            RETURN NEXT format('%s as %s: %s', name, type,
                               read_row(1) || coalesce(' | ' || nullif(read_row(2), read_row(1)), ''));
            DROP FOREIGN TABLE declared;
        END LOOP;
    END LOOP;
END $$;

-- Text. A length counts characters, and nothing is cut short.
CREATE TYPE mood AS ENUM ('sad', 'happy');
SELECT declare_as('{word, padded}', '{text, varchar(6), varchar(5), char(8), char(3), bytea, mood}');
SELECT declare_as('{doc}', '{json, jsonb}');
SELECT declare_as('{token}', '{uuid}');

-- Integers. A value that would overflow or be rounded is an error.
SELECT declare_as('{tiny, medium, big, usmall, ubig}',
                  '{smallint, integer, bigint, numeric, real, float8}');
SELECT declare_as('{small}', '{"numeric(7,2)", "numeric(4,0)"}');

-- Fractions
SELECT declare_as('{single, twice}', '{real, float8, numeric}');
SELECT declare_as('{price, exact}', '{numeric, "numeric(12,4)", "numeric(8,1)", bigint}');

-- Instants are read as UTC, whatever the session's zone.
SET timezone = 'Asia/Tokyo';
SELECT declare_as('{d, t, ts}', '{timestamptz, timestamp, timestamp(0), date, time}');
SET timezone = UTC;

-- Arrays follow their elements.
SELECT declare_as('{ints}', '{bigint[], smallint[], numeric[]}');
SELECT declare_as('{words}', '{varchar(5)[], varchar(1)[], bytea[], mood[]}');

-- A domain's constraints are checked, on NULL too.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN short AS varchar(5);
CREATE DOMAIN required AS short NOT NULL;
CREATE DOMAIN list AS int[] CHECK (VALUE[1] > 0);
SELECT declare_as('{tiny}', '{positive}');
SELECT declare_as('{code}', '{short, required}');
SELECT declare_as('{ints}', '{positive[], list}');
CREATE FOREIGN TABLE strict (id int, code required) SERVER hbase
    OPTIONS (schema_name 'T_TYPES', table_name 'SAMPLES');
SELECT * FROM strict WHERE id = 3;

-- Types that cannot stand for the stored one
SELECT declare_as('{word}', '{integer, name, text[]}');
SELECT declare_as('{medium, flag, d, blob, ints}', '{text}');
SELECT declare_as('{ints}', '{integer, text[]}');

-- Any subset in any order, without the key, and one column twice
CREATE FOREIGN TABLE subset (flag boolean, gone int, small int, word text,
                             bytes bytea OPTIONS (column_name 'WORD'))
    SERVER hbase OPTIONS (schema_name 'T_TYPES', table_name 'SAMPLES');
ALTER FOREIGN TABLE subset DROP COLUMN gone;
SELECT * FROM subset ORDER BY small;

-- Whole rows pass over the dropped column, and follow later changes.
SELECT s, s IS NULL, tableoid::regclass FROM subset s ORDER BY small;
ALTER FOREIGN TABLE subset DROP COLUMN bytes, ADD COLUMN id bigint, ALTER small TYPE numeric(7,1);
SELECT to_json(s) FROM subset s WHERE id = 1;
SELECT n, s FROM generate_series(3, 4) n LEFT JOIN subset s ON id = n ORDER BY n;

-- With no columns there are still rows.
CREATE FOREIGN TABLE bare () SERVER hbase OPTIONS (schema_name 'T_TYPES', table_name 'SAMPLES');
SELECT b FROM bare b;
