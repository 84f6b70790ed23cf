package dev.latchkey.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.Latchkey;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.RemoteHolder;
import java.io.BufferedReader;
import java.io.InputStreamReader;

/** A program with the default settings that closes its client at shutdown, and holds a lease until it is sent a line. */
final class TerminatedJob {
    private TerminatedJob() {}

    public static void main(String[] arguments) throws Exception {
        Latchkey client = Latchkey.connect(arguments[0]);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("closing");
            client.close();
        }));
        try (Lease lease = client.lock(arguments[1]).acquire(LockFixture.PATIENCE)) {
            System.out.println("working");
            client.fencedValue(RemoteHolder.VALUE_KEY)
                    .set(lease, new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
        }
    }
}
