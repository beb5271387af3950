CREATE TABLE t_locales.words (k VARCHAR PRIMARY KEY, "größe" VARCHAR DEFAULT 'süß', tags VARCHAR ARRAY);
UPSERT INTO t_locales.words VALUES ('a', 'klein', ARRAY['é', 'ÿ']);
UPSERT INTO t_locales.words (k) VALUES ('A');
UPSERT INTO t_locales.words (k) VALUES ('ab');
UPSERT INTO t_locales.words (k) VALUES ('B');
UPSERT INTO t_locales.words (k) VALUES ('z');
UPSERT INTO t_locales.words (k) VALUES ('é');
UPSERT INTO t_locales.words (k) VALUES ('éa');
UPSERT INTO t_locales.words (k) VALUES ('ÿ');
CREATE VIEW t_locales.accented AS SELECT * FROM t_locales.words WHERE k >= 'é';

-- In LATIN9 the euro sign sorts before é, and in UTF-8 after it.
CREATE TABLE t_locales.signs (k VARCHAR PRIMARY KEY);
UPSERT INTO t_locales.signs VALUES ('a');
UPSERT INTO t_locales.signs VALUES ('é');
UPSERT INTO t_locales.signs VALUES ('€');
