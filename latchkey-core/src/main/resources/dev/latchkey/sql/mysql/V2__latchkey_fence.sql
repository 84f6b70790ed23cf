-- The table of SqlFence. Every statement is safe to run again.

CREATE TABLE IF NOT EXISTS latchkey_fences (
  resource VARCHAR(512) NOT NULL PRIMARY KEY,
  token BIGINT NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

INSERT IGNORE INTO latchkey_schema (version) VALUES (2);
