package dev.latchkey.internal.lock;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Makes one client's owner ids, {@code latchkey:<client>:<serial>:<pid>@<host>}, and reads those of others. */
final class Owners implements Supplier<String> {
    private static final String MARK = "latchkey:";
    private static final int CLIENT_ID_BYTES = 10;
    private static final String PROCESS = ProcessHandle.current().pid() + "@" + hostName();

    final String clientId;
    private final AtomicLong serial = new AtomicLong();

    Owners() {
        byte[] random = new byte[CLIENT_ID_BYTES];
        new SecureRandom().nextBytes(random);
        clientId = HexFormat.of().formatHex(random);
    }

    @Override
    public String get() {
        return MARK + clientId + ":" + serial.incrementAndGet() + ":" + PROCESS;
    }

    /** Returns whether this value of a lock's key is Latchkey's, whose release wakes the next waiter. */
    static boolean isLatchkey(String owner) {
        return owner.startsWith(MARK);
    }

    /** Names a holder for a message. What another program wrote is kept to one line. */
    static String describe(String owner) {
        String printable = owner.chars().anyMatch(Character::isISOControl) ? owner.replaceAll("\\p{Cc}", "?") : owner;
        return isLatchkey(owner) ? printable : "another program (" + printable + ")";
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "unknown-host";
        }
    }
}
