CREATE TABLE t_bank.accounts (id INTEGER PRIMARY KEY, balance BIGINT, g.note VARCHAR)
    SPLIT ON (100, 200, 300);
