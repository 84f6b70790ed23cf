-- The orders that a recovery could not keep, with a row for each line. Every statement is safe to run again.

CREATE TABLE IF NOT EXISTS latchkey_displaced_orders (
  sale_id BIGINT NOT NULL,
  order_id VARCHAR_CASESENSITIVE(512) NOT NULL,
  cause VARCHAR(16) NOT NULL,
  line_no INT NOT NULL,
  state VARCHAR(16) NOT NULL,
  buyer VARCHAR_CASESENSITIVE(512) NOT NULL,
  sku VARCHAR_CASESENSITIVE(512) NOT NULL,
  quantity BIGINT NOT NULL,
  displaced_at TIMESTAMP(3) WITH TIME ZONE NOT NULL,
  PRIMARY KEY (sale_id, order_id, cause, line_no)
);

MERGE INTO latchkey_schema KEY (version) VALUES (3);
