package dev.latchkey.spring.connect;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Catches settings that still have Spring Boot 2's names. Boot ignores them, so locks would go to another Redis. */
final class OldPropertyNames {
    private static final String OLD = "spring.redis.";
    private static final String NEW = RedisSettings.PREFIX + ".";
    private static final List<String> PART_OF_A_URL =
            List.of("host", "port", "database", "username", "password", "ssl");
    private static final List<String> OTHERS = List.of(
            "url", "sentinel.master", "sentinel.nodes", "sentinel.username", "sentinel.password", "cluster.nodes");

    private OldPropertyNames() {}

    static void refuse(Environment environment, RedisSettings settings) {
        List<String> renames = Stream.concat(
                        StringUtils.hasText(settings.url()) ? Stream.empty() : PART_OF_A_URL.stream(), OTHERS.stream())
                .filter(name -> isSet(environment, OLD + name) && !isSet(environment, NEW + name))
                .map(name -> OLD + name + " to " + NEW + (name.equals("ssl") ? "ssl.enabled" : name))
                .toList();
        if (!renames.isEmpty()) {
            throw new IllegalStateException("Spring Boot 3 and later ignore spring.redis.*, so Latchkey would lock on"
                    + " the wrong Redis. Rename " + String.join(", ", renames) + ".");
        } else if (!settings.nameAServer() && isSet(environment, OLD + "redisson")) {
            throw new IllegalStateException(
                    "Only Redisson's own configuration, spring.redis.redisson.*, says where Redis"
                            + " is. Give the same server and database in spring.data.redis.*, or in latchkey.url.");
        }
    }

    /** Also finds a list, or a group of properties, of this name. */
    private static boolean isSet(Environment environment, String property) {
        ConfigurationPropertyName name = ConfigurationPropertyName.of(property);
        for (var source : ConfigurationPropertySources.get(environment)) {
            if (source.getConfigurationProperty(name) != null
                    || source.containsDescendantOf(name) == ConfigurationPropertyState.PRESENT) {
                return true;
            }
        }
        return false;
    }
}
