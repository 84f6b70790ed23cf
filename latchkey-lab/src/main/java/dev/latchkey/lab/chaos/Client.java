package dev.latchkey.lab.chaos;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.lab.chaos.client.ClientMain;
import dev.latchkey.lab.chaos.client.Message;
import dev.latchkey.lab.chaos.client.Request;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The run's handle on one client JVM, which reaches each server through a proxy of its own. */
final class Client implements AutoCloseable {
    private static final List<String> JVM_OPTIONS = List.of("-Xmx96m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
    private static final ObjectMapper JSON = new ObjectMapper();

    /** No client prints this, so waiting for it reads the output to its end. */
    private static final String NEVER_PRINTED = "\0";

    private final String name;
    private final Journal journal;
    private final Map<LocalRedis, FaultProxy> proxies = new LinkedHashMap<>();
    private final Map<Long, Answer> awaited = new ConcurrentHashMap<>();
    private final long launchNanos = System.nanoTime();
    private final ChildProcess process;
    private long requests;
    private volatile boolean ready;
    private volatile String lastWords = "nothing";

    Client(String name, Plan plan, Servers servers, Journal journal) {
        this.name = name;
        this.journal = journal;
        servers.all().forEach(server -> proxies.put(server, FaultProxy.to(server.port())));
        Assignment assignment = new Assignment(
                name,
                plan.seed() ^ name.hashCode(),
                servers.url(),
                servers.voters().stream().map(voter -> proxyTo(voter).url()).toList(),
                servers.all().stream()
                        .collect(toMap(
                                LocalRedis::port, server -> proxyTo(server).port())),
                plan.replicas(),
                plan.fencing());
        process = ChildProcess.start(ChildProcess.javaCommand(JVM_OPTIONS, ClientMain.class), this::hear);
        process.send(JSON.valueToTree(assignment).toString());
    }

    String name() {
        return name;
    }

    ChildProcess process() {
        return process;
    }

    FaultProxy proxyTo(LocalRedis server) {
        return requireNonNull(proxies.get(server));
    }

    Collection<FaultProxy> proxies() {
        return proxies.values();
    }

    /** Returns whether it has connected, and throws if it is not going to. */
    boolean isReady() {
        if (!ready && (!process.isAlive() || System.nanoTime() - launchNanos > Plan.PATIENCE.toNanos())) {
            throw failure("did not start");
        }
        return ready;
    }

    String ask(Message message, String body) throws InterruptedException {
        return send(message, body).await();
    }

    Answer send(Message message, String body) {
        Request request = new Request(message, ++requests, body);
        Answer answer = new Answer(message);
        awaited.put(request.number(), answer);
        process.send(request.line());
        return answer;
    }

    /** The answer to a request that has been sent. It can be awaited once. */
    final class Answer {
        private final Message request;
        private final BlockingQueue<String> text = new LinkedBlockingQueue<>();

        private Answer(Message request) {
            this.request = request;
        }

        String await() throws InterruptedException {
            String answer = text.poll(Plan.PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
            if (answer == null) {
                throw failure("did not answer " + request);
            }
            return answer;
        }
    }

    /** Kills the JVM, and returns once all that it printed is in the journal. */
    @Override
    public void close() {
        process.close();
        proxies().forEach(FaultProxy::close);
        try {
            process.awaitLine(NEVER_PRINTED, Plan.PATIENCE);
        } catch (IllegalStateException ended) {
            // The output has been read to its end.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void hear(String line) {
        if (Message.RECORD.begins(line)) {
            try {
                journal.add(JSON.readValue(Message.RECORD.bodyOf(line), Message.Entry.class));
            } catch (JsonProcessingException e) {
                // A kill can cut the last line short. A write that it was about is already on record as unknown.
                lastWords = line;
            }
        } else if (Message.ANSWER.begins(line)) {
            Request answer = Request.parse(line);
            requireNonNull(awaited.remove(answer.number())).text.add(answer.body());
        } else if (Message.BATCH.begins(line)) {
            journal.batchSent(Integer.parseInt(Message.BATCH.bodyOf(line)));
        } else if (Message.READY.begins(line)) {
            long itsNanos = Long.parseLong(Message.READY.bodyOf(line));
            ready = launchNanos <= itsNanos && itsNanos <= System.nanoTime();
            lastWords = ready ? "nothing" : "a time from another monotonic clock than this JVM's";
        } else if (!line.startsWith("\t")) {
            lastWords = line;
            journal.log(name + " " + line);
        }
    }

    private IllegalStateException failure(String what) {
        return new IllegalStateException("Client " + name + " " + what + ". It last printed: " + lastWords);
    }
}
