package dev.latchkey.lab.chaos;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.latchkey.lab.chaos.workload.ClientApi;
import dev.latchkey.lab.chaos.workload.ClientConfig;
import dev.latchkey.lab.chaos.workload.ClientMain;
import dev.latchkey.lab.jvm.ChildJvm;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.json.JsonMapper;

/** The round's handle on one client JVM, which reaches each server through a proxy of its own. */
final class Client implements AutoCloseable {
    private static final List<String> JVM_OPTIONS = List.of("-Xmx96m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    private final String name;
    private final Map<LocalRedis, FaultProxy> proxies = new LinkedHashMap<>();
    private final long launchNanos = System.nanoTime();
    private final ChildJvm<ClientApi> jvm;
    private final CompletableFuture<Long> startedNanos;

    Client(String name, Plan plan, Servers servers, Recorder recorder) {
        this.name = name;
        servers.all().forEach(server -> proxies.put(server, FaultProxy.to(server.port())));
        String config = JsonMapper.shared()
                .writeValueAsString(new ClientConfig(
                        name,
                        plan.seed() ^ name.hashCode(),
                        servers.url(),
                        servers.voters().stream()
                                .map(voter -> proxyTo(voter).url())
                                .toList(),
                        servers.all().stream()
                                .collect(toMap(
                                        LocalRedis::port,
                                        server -> proxyTo(server).port())),
                        plan.replicas(),
                        plan.fencing()));
        jvm = new ChildJvm<>(
                name, JVM_OPTIONS, ClientMain.class, ClientApi.class, it -> recorder.read(name, it), config);
        startedNanos = api().start();
    }

    String name() {
        return name;
    }

    ChildJvm<ClientApi> jvm() {
        return jvm;
    }

    ClientApi api() {
        return jvm.remote();
    }

    FaultProxy proxyTo(LocalRedis server) {
        return requireNonNull(proxies.get(server));
    }

    Collection<FaultProxy> proxies() {
        return proxies.values();
    }

    /** Returns whether it has connected, and throws if it has ended before that. */
    boolean isReady() {
        if (!startedNanos.isDone()) {
            return false;
        }
        long itsNanos = jvm.await(startedNanos);
        if (itsNanos < launchNanos || itsNanos > System.nanoTime()) {
            throw new IllegalStateException(name + " reads another monotonic clock than this JVM.");
        }
        return true;
    }

    /** Kills the JVM, and returns once all that it printed is recorded. */
    @Override
    public void close() {
        jvm.close();
        proxies().forEach(FaultProxy::close);
    }
}
