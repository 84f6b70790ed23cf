package dev.latchkey.lab.jvm;

import static dev.latchkey.lab.jvm.RpcServer.JSON;
import static dev.latchkey.lab.jvm.RpcServer.REPLY_PREFIX;
import static java.util.Objects.requireNonNull;

import dev.latchkey.localredis.ChildProcess;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;

/**
 * A JVM on this one's class path, whose {@code main} gives an implementation of {@code T} to {@link RpcServer#serve}.
 *
 * <p>Each call of {@link #remote} is one line of JSON to the child and one line back, matched by an id. A method that
 * returns a {@link CompletableFuture} returns at once, and any other waits for its reply. Methods must not be
 * overloaded. A call that is made while the child starts waits in the pipe, so the first reply also shows that the child
 * is ready. When the child's output ends, every call that has no reply fails.
 *
 * <p>Thread-safe. Futures complete on the thread that reads the child's output, so their callbacks must not block.
 */
public final class ChildJvm<T> implements AutoCloseable {
    private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(2);

    private final String name;
    private final Consumer<String> otherOutput;
    private final AtomicLong ids = new AtomicLong();
    private final Map<Long, CompletableFuture<JsonNode>> pending = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final ChildProcess process;
    private final T remote;
    private volatile String lastPrinted = "nothing";

    /**
     * Starts the JVM and does not wait for it.
     *
     * @param name what error messages call it, such as "Shop 1"
     * @param otherOutput is given every line that is not a reply, in order, on one thread
     */
    public ChildJvm(
            String name,
            List<String> options,
            Class<?> main,
            Class<T> api,
            Consumer<String> otherOutput,
            String... args) {
        this.name = name;
        this.otherOutput = otherOutput;
        process = ChildProcess.start(ChildProcess.javaCommand(options, main, args), this::read);
        remote = api.cast(Proxy.newProxyInstance(
                api.getClassLoader(), new Class<?>[] {api}, (proxy, method, arguments) -> call(method, arguments)));
        Thread watcher = new Thread(this::awaitEndOfOutput, name + " watcher");
        watcher.setDaemon(true);
        watcher.start();
    }

    /** Returns the child's object. Its calls throw {@link IllegalStateException} if they fail there or get no reply. */
    public T remote() {
        return remote;
    }

    /** Returns the process, to freeze and thaw it. */
    public ChildProcess process() {
        return process;
    }

    /** Waits for a future that {@link #remote} returned, with the time limit and the errors of a blocking call. */
    public <R> R await(Future<R> reply) {
        try {
            return reply.get(REPLY_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw new IllegalStateException(requireNonNull(e.getCause()).getMessage(), e);
        } catch (TimeoutException e) {
            throw noReply("did not answer");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for " + name + ".", e);
        }
    }

    /** Kills the JVM, and returns once all that it printed has been handed on. May be called again. */
    @Override
    public void close() {
        process.close();
        ended.join();
    }

    private @Nullable Object call(Method method, Object @Nullable [] arguments) {
        long id = ids.incrementAndGet();
        CompletableFuture<JsonNode> reply = new CompletableFuture<>();
        pending.put(id, reply);
        Stream<Object> values = arguments == null ? Stream.empty() : Arrays.stream(arguments);
        try {
            process.send(JSON.writeValueAsString(new RpcServer.Request(
                    id,
                    method.getName(),
                    values.<JsonNode>map(JSON::valueToTree).toList())));
        } catch (UncheckedIOException closedPipe) {
            reply.completeExceptionally(noReply("has ended"));
        }
        if (ended.isDone()) {
            failPending();
        }
        JavaType type = JSON.constructType(method.getGenericReturnType());
        return type.hasRawClass(CompletableFuture.class)
                ? reply.thenApply(result -> JSON.treeToValue(result, type.containedType(0)))
                : JSON.treeToValue(await(reply), type);
    }

    private void read(String line) {
        if (!line.startsWith(REPLY_PREFIX)) {
            // The frames of a stack trace say less than the line before them.
            lastPrinted = line.startsWith("\t") ? lastPrinted : line;
            otherOutput.accept(line);
            return;
        }
        try {
            RpcServer.Reply reply = JSON.readValue(line.substring(REPLY_PREFIX.length()), RpcServer.Reply.class);
            CompletableFuture<JsonNode> call = requireNonNull(pending.remove(reply.id()));
            if (reply.error() == null) {
                call.complete(reply.result());
            } else {
                call.completeExceptionally(new IllegalStateException(name + " failed: " + reply.error()));
            }
        } catch (JacksonException cutShortByKill) {
            lastPrinted = line;
        }
    }

    private void awaitEndOfOutput() {
        try {
            // No child prints a NUL, so this reads on until the output ends, and then throws.
            process.awaitLine("\0", ChronoUnit.FOREVER.getDuration());
        } catch (IllegalStateException | InterruptedException end) {
            ended.complete(null);
            failPending();
        }
    }

    private void failPending() {
        pending.values().forEach(call -> call.completeExceptionally(noReply("has ended")));
    }

    private IllegalStateException noReply(String why) {
        return new IllegalStateException(name + " " + why + ". It last printed: " + lastPrinted);
    }
}
