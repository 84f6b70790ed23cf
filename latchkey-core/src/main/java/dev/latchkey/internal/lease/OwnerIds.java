package dev.latchkey.internal.lease;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes one client's owner ids, {@code latchkey:<client>:<serial>:<tags><pid>@<host>}, and reads those of others. The tags
 * spell the {@link Mode}, and a lock's id has none.
 */
public final class OwnerIds implements Function<Mode, String> {
    private static final String MARK = "latchkey:";

    /** The Lua pattern that matches the start of an owner id. */
    public static final String LUA_PATTERN = "^" + MARK;

    /** What a key holds while readers or permits do. It has the form of an id, so every client queues for it. */
    public static final String SHARED = MARK + "0:0:shared";

    /** What a reader's id has in it. */
    public static final String READER_TAG = ":reader:";

    /** What the id of the rest of a minimum hold has in it. */
    public static final String MINIMUM_HOLD_TAG = ":closed:";

    /** The Lua pattern that finds a permit's number and former number. */
    public static final String PERMIT_LUA_PATTERN = ":permit%-(%d+)%-(%d+):";

    private static final Pattern PERMIT_TAG = Pattern.compile(":permit-(\\d{1,9})-(\\d{1,9}):");
    private static final String LEADER_TAG = ":leader:";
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

    /** Returns a new id. */
    @Override
    public String apply(Mode mode) {
        String tag = switch (mode.kind()) {
            case EXCLUSIVE -> ":";
            case READ -> READER_TAG;
            case LEADER -> LEADER_TAG;
            case PERMIT -> ":permit-" + mode.permits() + "-" + mode.formerPermits() + ":";
        };
        return of(clientId, serial.incrementAndGet(), tag);
    }

    static String of(String client, long serial, String tag) {
        return MARK + client + ":" + serial + tag + PROCESS;
    }

    /** Returns the id of a reader under this writer's key. It has the writer's serial, by which scripts know it. */
    static String ofGuest(String writer, int number) {
        return tagged(writer, READER_TAG + number + ":");
    }

    /** Returns the id that takes this owner's place for the rest of a minimum hold. Beside guests it is a reader's. */
    static String ofMinimumHold(String owner, boolean besideGuests) {
        return tagged(besideGuests ? tagged(owner, READER_TAG) : owner, MINIMUM_HOLD_TAG);
    }

    private static String tagged(String owner, String tag) {
        int afterSerial = owner.indexOf(':', owner.indexOf(':', MARK.length()) + 1);
        return owner.substring(0, afterSerial) + tag + owner.substring(afterSerial + 1);
    }

    /** Returns the mode that an id spells. Another program's hold is exclusive. */
    public static Mode modeOf(String owner) {
        if (!isLatchkey(owner)) {
            return Mode.EXCLUSIVE;
        }
        Matcher permit = PERMIT_TAG.matcher(owner);
        if (permit.find()) {
            return Mode.permit(Integer.parseInt(permit.group(1)), Integer.parseInt(permit.group(2)));
        }
        return owner.contains(READER_TAG) ? Mode.READ : owner.contains(LEADER_TAG) ? Mode.LEADER : Mode.EXCLUSIVE;
    }

    /** Returns whether this holder is a Latchkey client, which wakes the next waiter when it releases. */
    public static boolean isLatchkey(String owner) {
        return owner.startsWith(MARK);
    }

    /** Names a holder for a message. What another program wrote is kept to one line. */
    public static String describe(String owner) {
        if (owner.equals(SHARED)) {
            return "readers, whom heldLock(name) and the locks command list";
        }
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
