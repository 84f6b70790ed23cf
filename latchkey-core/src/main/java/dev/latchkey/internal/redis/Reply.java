package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** A script's flat array of results, read from front to back by one thread. */
public final class Reply {
    private final List<Object> values;
    private final long sentNanos;
    private final boolean inGrace;
    private boolean resent;
    private int position;
    private int offset;

    Reply(List<Object> values, boolean resent, long sentNanos, boolean inGrace) {
        this.values = values;
        this.resent = resent;
        this.sentNanos = sentNanos;
        this.inGrace = inGrace;
    }

    /** Returns whether an earlier copy of the call was sent and never answered. It may have run, or may yet. */
    public boolean resent() {
        return resent;
    }

    Reply asResent() {
        resent = true;
        return this;
    }

    /** Returns when the copy that this answers was sent. */
    public long sentNanos() {
        return sentNanos;
    }

    /** Returns whether that copy was sent during its server's {@link GracePeriod}. */
    public boolean sentInGrace() {
        return inGrace;
    }

    /** Returns whether any value is left. */
    public boolean hasNext() {
        return position < values.size();
    }

    /** Reads an integer. */
    public long nextLong() {
        return (Long) values.get(position++);
    }

    /** Reads an integer that is 1 or 0. */
    public boolean nextFlag() {
        return nextLong() == 1;
    }

    /** Reads a string. */
    public String nextText() {
        return new String(nextBytes(), UTF_8);
    }

    /** Reads the next part of a string in which each part ends with this byte. The last part finishes the string. */
    public byte[] nextPart(byte end) {
        byte[] string = (byte[]) values.get(position);
        int from = offset;
        while (string[offset] != end) {
            offset++;
        }
        byte[] part = Arrays.copyOfRange(string, from, offset++);
        if (offset == string.length) {
            position++;
            offset = 0;
        }
        return part;
    }

    /** Reads a string without decoding it. */
    public byte[] nextBytes() {
        return (byte[]) values.get(position++);
    }
}
