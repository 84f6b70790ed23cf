package dev.latchkey.server.http;

import java.net.InetAddress;

/**
 * Where the service listens, and whom it lets in.
 *
 * @param port 0 for any free one
 * @param maxCalls how many order calls may be in flight, and as many of the shops' other calls and of each kind of wait
 */
public record Access(InetAddress address, int port, Tokens tokens, int maxCalls, Limits limits) {
    private static final int MAX_PORT = 65_535;
    private static final int MOST_CALLS = 4_096;

    /** Refuses to listen beyond this machine without a token. */
    public Access {
        if (port < 0 || port > MAX_PORT) {
            throw new IllegalArgumentException("--port must be from 0 to 65,535, but is " + port + ".");
        } else if (maxCalls < 1 || maxCalls > MOST_CALLS) {
            throw new IllegalArgumentException("--max-calls must be from 1 to 4,096, but is " + maxCalls + ".");
        } else if (!address.isLoopbackAddress() && !tokens.required()) {
            throw new IllegalArgumentException("On " + address.getHostAddress() + ", anyone who can reach this machine"
                    + " could order and end sales. Set LATCHKEY_ADMIN_TOKEN and LATCHKEY_ORDER_TOKEN first.");
        }
    }

    /** Has the usual limits. */
    public Access(InetAddress address, int port, Tokens tokens, int maxCalls) {
        this(address, port, tokens, maxCalls, Limits.DEFAULT);
    }
}
