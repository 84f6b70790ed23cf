-- The table of SqlFence. Every statement is safe to run again.

CREATE TABLE IF NOT EXISTS latchkey_fences (
  resource VARCHAR(512) NOT NULL PRIMARY KEY,
  token BIGINT NOT NULL
);

INSERT INTO latchkey_schema (version) VALUES (2) ON CONFLICT DO NOTHING;
