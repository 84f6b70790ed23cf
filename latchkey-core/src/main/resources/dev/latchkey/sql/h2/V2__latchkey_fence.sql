-- The table of SqlFence. Every statement is safe to run again.

CREATE TABLE IF NOT EXISTS latchkey_fences (
  resource VARCHAR_CASESENSITIVE(512) NOT NULL PRIMARY KEY,
  token BIGINT NOT NULL
);

MERGE INTO latchkey_schema KEY (version) VALUES (2);
