package dev.latchkey.lab.redisson;

import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Points Redisson at the servers that Latchkey is given. */
public final class RedissonSetup {
    private RedissonSetup() {}

    /** Returns Redisson's default settings for the single server or Sentinel group at this Lettuce URL. */
    public static Config at(String url) {
        RedisURI uri = RedisURI.create(url);
        Config config = new Config();
        RedisCredentials login = uri.getCredentialsProviderAsync()
                .resolveCredentialsAsync()
                .toCompletableFuture()
                .join();
        if (login.hasPassword()) {
            config.setUsername(login.getUsername()).setPassword(new String(login.getPassword()));
        }
        if (uri.getSentinels().isEmpty()) {
            config.useSingleServer().setAddress(address(uri)).setDatabase(uri.getDatabase());
        } else {
            config.useSentinelServers()
                    .setMasterName(uri.getSentinelMasterId())
                    .addSentinelAddress(uri.getSentinels().stream()
                            .map(RedissonSetup::address)
                            .toArray(String[]::new));
        }
        return config;
    }

    /** As {@link #at}, with the settings that are fastest on one server without replicas. */
    public static Config tuned(String url) {
        return at(url).setUseScriptCache(true)
                .setCheckLockSyncedSlaves(false)
                .setNettyThreads(Runtime.getRuntime().availableProcessors());
    }

    /** Returns Redisson's Redlock over clients of independent servers. */
    @SuppressWarnings("deprecation") // It is deprecated, and Redisson has no other lock that a majority grants.
    public static Lock redLock(List<RedissonClient> clients, String name) {
        return new org.redisson.RedissonRedLock(
                clients.stream().map(client -> client.getLock(name)).toArray(RLock[]::new));
    }

    private static String address(RedisURI uri) {
        return (uri.isSsl() ? "rediss://" : "redis://") + uri.getHost() + ":" + uri.getPort();
    }
}
