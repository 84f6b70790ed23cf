package dev.latchkey.internal.redis;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Many values in one argument of a script, which reads them with {@code cmsgpack.unpack}. */
public final class Column {
    private static final byte FALSE = (byte) 0xC2;
    private static final byte SHORT_STRING = (byte) 0xA0;
    private static final int LONGEST_SHORT_STRING = 31;
    private static final byte LONG_STRING = (byte) 0xDB;
    private static final int LONGEST_HEADER = 5;

    private ByteBuffer bytes = ByteBuffer.allocate(256);
    private byte @Nullable [] last;

    Column() {}

    /** Appends a string. */
    public void add(byte[] value) {
        makeRoom(value.length);
        if (value.length <= LONGEST_SHORT_STRING) {
            bytes.put((byte) (SHORT_STRING | value.length));
        } else {
            bytes.put(LONG_STRING).putInt(value.length);
        }
        bytes.put(value);
        last = value;
    }

    /** Appends a string, or {@code false} if it is the same as the last. */
    public void addUnlessRepeated(byte[] value) {
        if (Arrays.equals(value, last)) {
            makeRoom(0);
            bytes.put(FALSE);
        } else {
            add(value);
        }
    }

    private void makeRoom(int length) {
        if (bytes.remaining() < LONGEST_HEADER + length) {
            bytes = ByteBuffer.allocate(4 * bytes.capacity() + length).put(bytes.flip());
        }
    }

    byte[] toBytes() {
        return Arrays.copyOf(bytes.array(), bytes.position());
    }
}
