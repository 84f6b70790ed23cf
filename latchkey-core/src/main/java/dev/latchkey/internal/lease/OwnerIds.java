package dev.latchkey.internal.lease;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Makes one client's owner ids, {@code latchkey:<client>:<serial>:<pid>@<host>}, and reads those of others. */
public final class OwnerIds implements Supplier<String> {
    private static final String MARK = "latchkey:";

    /** The Lua pattern that matches the start of an owner id. */
    public static final String LUA_PATTERN = "^" + MARK;

    private static final int CLIENT_ID_BYTES = 10;
    private static final String PROCESS = ProcessHandle.current().pid() + "@" + hostName();

    private final String clientId;
    private final AtomicLong serial = new AtomicLong();

    OwnerIds() {
        byte[] random = new byte[CLIENT_ID_BYTES];
        new SecureRandom().nextBytes(random);
        clientId = HexFormat.of().formatHex(random);
    }

    /** Returns the part that all this client's ids share, by which scripts address messages to it. */
    public String clientId() {
        return clientId;
    }

    @Override
    public String get() {
        return MARK + clientId + ":" + serial.incrementAndGet() + ":" + PROCESS;
    }

    /** Returns whether this holder is a Latchkey client, which wakes the next waiter when it releases. */
    public static boolean isLatchkey(String owner) {
        return owner.startsWith(MARK);
    }

    /** Names a holder for a message. What another program wrote is kept to one line. */
    public static String describe(String owner) {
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
