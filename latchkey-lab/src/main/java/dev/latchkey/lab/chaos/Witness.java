package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.LocalRedis;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Locks that one client holds right through a fault, and that a rival then asks for. The leases that the clients compete
 * for are too short for that. One of these is renewed and, except on a quorum, another is fixed.
 */
final class Witness {
    private static final int MAX_TRIES = 3;

    private final Client holder;
    private final Client rival;
    private final Map<String, Message> locks = new LinkedHashMap<>();
    private final List<Client.Answer> takes = new ArrayList<>();
    private final Map<String, Client.Answer> challenges = new LinkedHashMap<>();

    /** Chooses locks that are on this server. */
    Witness(Strike strike, LocalRedis server) {
        holder = strike.client();
        rival = strike.others().get(0);
        int number = strike.step().number();
        locks.put(Servers.nameOn(server, Strike.LOCK_PREFIX, "renewed-" + number), Message.TAKE);
        if (strike.servers().voters().isEmpty()) {
            locks.put(Servers.nameOn(server, Strike.LOCK_PREFIX, "fixed-" + number), Message.TAKE_FIXED);
        }
    }

    Set<String> locks() {
        return locks.keySet();
    }

    void take() throws InterruptedException {
        beginTaking();
        awaitTakes();
    }

    void beginTaking() {
        locks.forEach((lock, take) -> takes.add(holder.send(take, lock)));
    }

    /** Lets the rival ask, without waiting for the answer. */
    void challenge() {
        locks.forEach((lock, take) -> challenges.put(lock, rival.send(take, lock)));
    }

    /** Waits until Redis has answered the rival, and releases whatever either has. */
    void finish() throws InterruptedException {
        awaitTakes();
        for (Map.Entry<String, Client.Answer> challenge : challenges.entrySet()) {
            String lock = challenge.getKey();
            String answer = challenge.getValue().await();
            for (int tries = 1; tries < MAX_TRIES && Result.valueOf(answer) == Result.UNAVAILABLE; tries++) {
                answer = rival.ask(locks.getOrDefault(lock, Message.TAKE), lock);
            }
            holder.ask(Message.FREE, lock);
            rival.ask(Message.FREE, lock);
        }
    }

    private void awaitTakes() throws InterruptedException {
        while (!takes.isEmpty()) {
            takes.remove(0).await();
        }
    }
}
