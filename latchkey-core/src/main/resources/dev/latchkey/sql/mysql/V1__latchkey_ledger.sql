-- The tables of SqlLedger. Every statement is safe to run again.
-- Times are in UTC. The collation counts case and, unlike utf8mb4_bin, trailing spaces.

CREATE TABLE IF NOT EXISTS latchkey_schema (
  version INT NOT NULL PRIMARY KEY
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_sales (
  sale_id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(512) NOT NULL UNIQUE,
  status VARCHAR(16) NOT NULL DEFAULT 'OPEN',
  buyer_limit BIGINT,
  opens_at DATETIME(3),
  closes_at DATETIME(3),
  revision BIGINT NOT NULL DEFAULT 0,
  applied_events BIGINT NOT NULL DEFAULT 0,
  first_event_id VARCHAR(40) NOT NULL DEFAULT '',
  last_event_id VARCHAR(40) NOT NULL DEFAULT '',
  last_event_digest VARCHAR(64) NOT NULL DEFAULT ''
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_levels (
  sale_id BIGINT NOT NULL,
  sku VARCHAR(512) NOT NULL,
  total BIGINT NOT NULL,
  available BIGINT NOT NULL,
  held BIGINT NOT NULL,
  sold BIGINT NOT NULL,
  PRIMARY KEY (sale_id, sku),
  CONSTRAINT latchkey_levels_not_negative CHECK (available >= 0 AND held >= 0 AND sold >= 0),
  CONSTRAINT latchkey_levels_add_up CHECK (total = available + held + sold)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_orders (
  sale_id BIGINT NOT NULL,
  order_id VARCHAR(512) NOT NULL,
  seq BIGINT NOT NULL,
  buyer VARCHAR(512),
  state VARCHAR(16) NOT NULL,
  expires_at DATETIME(3),
  created_at DATETIME(3) NOT NULL,
  updated_at DATETIME(3) NOT NULL,
  PRIMARY KEY (sale_id, order_id),
  CONSTRAINT latchkey_orders_seq UNIQUE (sale_id, seq)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_order_lines (
  sale_id BIGINT NOT NULL,
  order_id VARCHAR(512) NOT NULL,
  line_no INT NOT NULL,
  sku VARCHAR(512) NOT NULL,
  quantity BIGINT NOT NULL,
  PRIMARY KEY (sale_id, order_id, line_no)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_adjustments (
  sale_id BIGINT NOT NULL,
  adjustment_id VARCHAR(512) NOT NULL,
  sku VARCHAR(512) NOT NULL,
  delta BIGINT NOT NULL,
  created_at DATETIME(3) NOT NULL,
  PRIMARY KEY (sale_id, adjustment_id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

CREATE TABLE IF NOT EXISTS latchkey_refused_events (
  sale_id BIGINT NOT NULL,
  seq BIGINT NOT NULL,
  event_id VARCHAR(40) NOT NULL,
  order_id VARCHAR(512),
  content MEDIUMTEXT NOT NULL,
  reason MEDIUMTEXT NOT NULL,
  PRIMARY KEY (sale_id, seq)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

INSERT IGNORE INTO latchkey_schema (version) VALUES (1);
