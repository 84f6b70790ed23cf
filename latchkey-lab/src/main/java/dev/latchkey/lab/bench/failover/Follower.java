package dev.latchkey.lab.bench.failover;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.lock.LatchkeyLocks;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.bench.lock.RedissonLocks;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.lab.redisson.RedissonSetup;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.ReplicatedTopology;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** The clients that are timed as they follow a promotion. */
enum Follower {
    LATCHKEY,
    REDISSON,
    /** Looks for a new primary five times a second and waits for no replica. */
    REDISSON_TUNED;

    private static final int TUNED_SCAN_MILLIS = 200;

    LockClient connect(ReplicatedTopology servers) {
        if (this == LATCHKEY) {
            return new LatchkeyLocks(Latchkey.connect(servers.url()));
        }
        Config config;
        if (servers instanceof LocalCluster) {
            config = new Config();
            config.useClusterServers().addNodeAddress(servers.url());
        } else {
            config = RedissonSetup.at(servers.url());
        }
        if (this == REDISSON_TUNED) {
            tune(config);
        }
        return new RedissonLocks(Redisson.create(config), RedissonClient::getLock);
    }

    /** Redisson sends WAIT even with its check off, and a timeout of 0 would wait for ever. */
    private static void tune(Config config) {
        config.setCheckLockSyncedSlaves(false).setSlavesSyncTimeout(1);
        if (config.isClusterConfig()) {
            config.useClusterServers().setScanInterval(TUNED_SCAN_MILLIS);
        } else {
            config.useSentinelServers().setScanInterval(TUNED_SCAN_MILLIS);
        }
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}
