package dev.latchkey.internal.ledger.jdbc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/**
 * PostgreSQL's {@code COPY} in its binary format. JDBC has no call for it and the core depends on no driver, so it finds the
 * driver's own by reflection.
 */
final class Copy {
    /** Fewer rows do not pay for the round trips. */
    static final int FEWEST_ROWS = 50;

    /**
     * Takes a table's name. A copy ignores rules and is refused under row security. It also reads nothing while it sends, so
     * the notices of a user's trigger could fill the socket and stop both sides.
     */
    static final String SUITS_TABLE = "SELECT NOT (relhasrules OR relrowsecurity OR EXISTS"
            + " (SELECT 1 FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal))"
            + " FROM pg_class c WHERE c.oid = CAST(? AS regclass)";

    private static final String DRIVER_API = "org.postgresql.PGConnection";
    private static final String CONNECTION_FAILURE = "08";

    /** The signature, no flags and no extension. */
    private static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(ISO_8859_1);

    private static final long MILLIS_AT_2000 =
            Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
    private static final int NULL_LENGTH = -1;

    private Copy() {}

    /** Returns false, and has written nothing, if the driver is another or a wrapper hides it. */
    static boolean tryRows(Connection connection, String table, String columns, List<List<Object>> rows)
            throws SQLException {
        try {
            Class<?> api =
                    Class.forName(DRIVER_API, false, connection.getClass().getClassLoader());
            Object copier = api.getMethod("getCopyAPI").invoke(connection.unwrap(api));
            copier.getClass()
                    .getMethod("copyIn", String.class, InputStream.class)
                    .invoke(copier, "COPY " + table + " (" + columns + ") FROM STDIN (FORMAT binary)", new Data(rows));
            return true;
        } catch (InvocationTargetException e) {
            SQLException failure = e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getCause());
            if (String.valueOf(failure.getSQLState()).startsWith(CONNECTION_FAILURE)) {
                // After a timeout in a copy the driver stays connected, and could take the late reply for the next one.
                connection.abort(Runnable::run);
            }
            throw failure;
        } catch (ReflectiveOperationException | SQLException cannotUnwrap) {
            return false;
        }
    }

    /** Encodes rows as the driver asks for them, so that the server works on the first while the rest are encoded. */
    private static final class Data extends InputStream {
        private static final int BYTES_AT_ONCE = 32_768;

        /** Far more than a row of the longest ids takes. */
        private static final int ROW_BYTES = 16_384;

        private final Iterator<List<Object>> rows;
        private final ByteBuffer bytes =
                ByteBuffer.allocate(BYTES_AT_ONCE + ROW_BYTES).put(HEADER).flip();
        private boolean ended;

        Data(List<List<Object>> rows) {
            this.rows = rows.iterator();
        }

        @Override
        public int read() {
            return fill() ? Byte.toUnsignedInt(bytes.get()) : -1;
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            if (!fill()) {
                return -1;
            }
            int count = Math.min(length, bytes.remaining());
            bytes.get(into, offset, count);
            return count;
        }

        /** Returns whether any bytes are left. */
        private boolean fill() {
            if (!bytes.hasRemaining() && !ended) {
                bytes.clear();
                while (rows.hasNext() && bytes.position() < BYTES_AT_ONCE) {
                    List<Object> row = rows.next();
                    bytes.putShort((short) row.size());
                    row.forEach(this::put);
                }
                if (!rows.hasNext()) {
                    bytes.putShort((short) -1);
                    ended = true;
                }
                bytes.flip();
            }
            return bytes.hasRemaining();
        }

        private void put(Object value) {
            if (value instanceof Long number) {
                bytes.putInt(Long.BYTES).putLong(number);
            } else if (value instanceof Integer number) {
                bytes.putInt(Integer.BYTES).putInt(number);
            } else if (value instanceof Instant time) {
                bytes.putInt(Long.BYTES).putLong((time.toEpochMilli() - MILLIS_AT_2000) * 1_000);
            } else if (value instanceof Optional<?> optional) {
                if (optional.isPresent()) {
                    put(optional.get());
                } else {
                    bytes.putInt(NULL_LENGTH);
                }
            } else {
                String text = value instanceof Enum<?> constant ? constant.name() : StoredText.of((String) value);
                byte[] encoded = text.getBytes(UTF_8);
                bytes.putInt(encoded.length).put(encoded);
            }
        }
    }
}
