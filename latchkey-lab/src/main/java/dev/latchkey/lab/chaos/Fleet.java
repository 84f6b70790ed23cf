package dev.latchkey.lab.chaos;

import java.util.ArrayList;
import java.util.List;

/** The client JVMs of a run. One that is killed is replaced under a new name, and the run goes on while that starts. */
final class Fleet implements AutoCloseable {
    static final int SIZE = 3;
    private static final int POLL_MILLIS = 20;

    private final Plan plan;
    private final Servers servers;
    private final Journal journal;
    private final List<Client> clients = new ArrayList<>();
    private int started;

    Fleet(Plan plan, Servers servers, Journal journal) {
        this.plan = plan;
        this.servers = servers;
        this.journal = journal;
    }

    /** Starts the clients that are missing, and returns those that work once there are this many. */
    List<Client> awaitReady(int count) throws InterruptedException {
        while (clients.size() < SIZE) {
            clients.add(new Client("client-" + ++started, plan, servers, journal));
        }
        while (clients.stream().filter(Client::isReady).count() < count) {
            Thread.sleep(POLL_MILLIS);
        }
        return clients.stream().filter(Client::isReady).toList();
    }

    void kill(Client client) {
        client.close();
        clients.remove(client);
    }

    @Override
    public void close() {
        List.copyOf(clients).forEach(this::kill);
    }
}
