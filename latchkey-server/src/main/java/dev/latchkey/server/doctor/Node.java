package dev.latchkey.server.doctor;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Queries one server. A query that the server denies or does not know returns an empty result. */
final class Node {
    final String name;

    private final RedisCommands<String, String> redis;
    private final Map<String, String> info = new HashMap<>();

    Node(String name, RedisCommands<String, String> redis) {
        this.name = name;
        this.redis = redis;
        ask(RedisCommands::info).orElse("").lines().forEach(line -> {
            int colon = line.indexOf(':');
            if (colon > 0) {
                info.put(line.substring(0, colon), line.substring(colon + 1));
            }
        });
    }

    <T> Optional<T> ask(Function<RedisCommands<String, String>, T> question) {
        return askOr(commands -> Optional.ofNullable(question.apply(commands)), refusal -> Optional.empty());
    }

    /** Returns the answer, or what the second function makes of the server's error. */
    <T> T askOr(Function<RedisCommands<String, String>, T> question, Function<String, T> ifRefused) {
        try {
            return question.apply(redis);
        } catch (RedisCommandExecutionException refusal) {
            return ifRefused.apply(Objects.toString(refusal.getMessage()));
        }
    }

    boolean isClustered() {
        return info("cluster_enabled").equals(Optional.of("1"));
    }

    Optional<String> info(String field) {
        return Optional.ofNullable(info.get(field));
    }

    Optional<String> config(String setting) {
        return ask(commands -> commands.configGet(setting).get(setting));
    }

    /** Hosted services tend to allow {@code INFO} and deny {@code CONFIG}; an ACL may do the reverse. */
    Optional<String> infoOrConfig(String field, String setting) {
        return info(field).or(() -> config(setting));
    }
}
