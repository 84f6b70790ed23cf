-- The orders that a recovery could not keep, with a row for each line. Every statement is safe to run again.

CREATE TABLE IF NOT EXISTS latchkey_displaced_orders (
  sale_id BIGINT NOT NULL,
  order_id VARCHAR(512) NOT NULL,
  cause VARCHAR(16) NOT NULL,
  line_no INT NOT NULL,
  state VARCHAR(16) NOT NULL,
  buyer VARCHAR(512) NOT NULL,
  sku VARCHAR(512) NOT NULL,
  quantity BIGINT NOT NULL,
  displaced_at DATETIME(3) NOT NULL,
  PRIMARY KEY (sale_id, order_id, cause, line_no)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin;

INSERT IGNORE INTO latchkey_schema (version) VALUES (3);
