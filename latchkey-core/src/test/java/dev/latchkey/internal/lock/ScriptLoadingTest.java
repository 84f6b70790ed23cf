package dev.latchkey.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.SingleServerFixture;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * A client reads the scripts that keep its leases when it is made. Later it would read them on the timer or under a driver's
 * monitor, while a lease is running out, and a file that is missing would show only at the first failover.
 */
class ScriptLoadingTest extends SingleServerFixture {
    private final FreshLoader loader = new FreshLoader();

    @Test
    void aClientOfAPrimaryReadsItsScriptsBeforeTheFirstAcquisition() throws Exception {
        connectLazily(Latchkey.class, String.class, redis.url());
        assertThat(loader.filesRead).contains("claim-release.lua", "renew.lua", "reclaim.lua");
    }

    @Test
    void aClientOfAQuorumReadsItsScriptsBeforeTheFirstAcquisition() throws Exception {
        List<String> urls = List.of(
                redis.url(),
                closeLater(LocalRedis.start()).url(),
                closeLater(LocalRedis.start()).url());
        connectLazily(QuorumLocks.class, List.class, urls);
        assertThat(loader.filesRead).contains("vote-release.lua", "renew.lua");
    }

    private void connectLazily(Class<?> client, Class<?> addressType, Object address) throws Exception {
        Object builder = loader.loadClass(client.getName())
                .getMethod("builder", addressType)
                .invoke(null, address);
        closeLater((AutoCloseable) builder.getClass().getMethod("connectLazily").invoke(builder));
    }

    /** Loads Latchkey's classes anew, since other tests have already initialised the usual ones. */
    private static final class FreshLoader extends URLClassLoader {
        final Set<String> filesRead = ConcurrentHashMap.newKeySet();

        FreshLoader() {
            super(
                    new URL[] {
                        Latchkey.class.getProtectionDomain().getCodeSource().getLocation()
                    },
                    Latchkey.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("dev.latchkey.")) {
                return super.loadClass(name, resolve);
            }
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : findClass(name);
            }
        }

        @Override
        public @Nullable InputStream getResourceAsStream(String path) {
            filesRead.add(path.substring(path.lastIndexOf('/') + 1));
            return super.getResourceAsStream(path);
        }
    }
}
