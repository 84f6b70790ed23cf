package dev.latchkey.localredis;

import java.util.List;
import java.util.function.Consumer;

/** Independent servers that know nothing of each other, as a quorum lock needs. */
public final class LocalServers extends LocalTopology {
    private static final int MAX_SERVERS = 15;

    private LocalServers() {}

    /** Starts from 1 to 15 servers. */
    public static LocalServers start(int count) {
        return start(count, builder -> {});
    }

    /** Starts from 1 to 15 servers, and lets {@code settings} add to the builder of each. */
    public static LocalServers start(int count, Consumer<LocalRedis.Builder> settings) {
        requireBetween("The number of servers", count, 1, MAX_SERVERS);
        LocalServers group = new LocalServers();
        group.launch(() -> {
            for (int i = 0; i < count; i++) {
                LocalRedis.Builder builder = loggingWrites();
                settings.accept(builder);
                group.startServer(builder);
            }
        });
        return group;
    }

    /** The servers' {@code redis://} URLs, in the order of {@link #servers()}. */
    public List<String> urls() {
        return servers().stream().map(LocalRedis::url).toList();
    }
}
