package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.Schedule.Step;
import dev.latchkey.lab.chaos.check.Loss;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.localredis.LocalRedis;
import java.util.List;
import java.util.stream.Stream;

/**
 * One fault in the making: whom it is aimed at, and what happens while it lasts.
 *
 * @param clients those that work, two at least
 * @param second causes and heals the fault that overlaps this one, if there is one
 * @param losses where the fault notes what it takes from a primary
 */
record Strike(Step step, Stage stage, List<Client> clients, Second second, List<Loss> losses) {
    static final String LOCK_PREFIX = "lock:";

    /** A key from each slot that the clients use. A sale is in the slot of its name, and comes as often as the locks. */
    private static final List<String> KEYS = Assignment.LOCKS.stream()
            .flatMap(lock -> Stream.of(Assignment.SALE, LOCK_PREFIX + lock, Assignment.valueOf(lock)))
            .toList();

    interface Second {
        void strike(List<Client> clients) throws InterruptedException;
    }

    Servers servers() {
        return stage.servers();
    }

    Client client() {
        return step.client(clients);
    }

    List<Client> others() {
        return clients.stream().filter(other -> !other.equals(client())).toList();
    }

    String key() {
        return step.server(KEYS);
    }

    /** A server that clients are calling. */
    LocalRedis busy() {
        return servers().topology().isReplicated()
                ? servers().primaryOf(key())
                : step.server(servers().group().servers().stream()
                        .filter(LocalRedis::isRunning)
                        .toList());
    }

    Client.Answer rush() {
        return client().send(Message.RUSH, Assignment.rushSku(step.number()));
    }

    void overlap() throws InterruptedException {
        second.strike(clients);
    }

    void pause() throws InterruptedException {
        Thread.sleep(step.length().toMillis());
    }
}
