package dev.latchkey.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The last release's own jar, built from git and loaded beside the present code. Lettuce and the drivers are shared. */
final class Release extends URLClassLoader {
    private static final String OURS = "dev.latchkey.";

    private Release(Path jar) throws IOException {
        super(
                new URL[] {
                    jar.toUri().toURL(),
                    LatchkeyShop.class.getProtectionDomain().getCodeSource().getLocation()
                },
                Release.class.getClassLoader());
    }

    static Release build() throws IOException, InterruptedException {
        Process build = new ProcessBuilder("../.ci/build-release")
                .redirectErrorStream(true)
                .start();
        String output = new String(build.getInputStream().readAllBytes(), UTF_8);
        assertThat(build.waitFor()).as(output).isZero();
        Path jar = Path.of("../target/release/latchkey-core.jar");
        assertThat(jar).isRegularFile();
        return new Release(jar);
    }

    Shop connect(String url) throws ReflectiveOperationException {
        return loadClass(LatchkeyShop.class.getName())
                .asSubclass(Shop.class)
                .getConstructor(String.class)
                .newInstance(url);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(OURS) || name.startsWith(Shop.class.getName())) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    /** The release must run its own scripts and SQL files. */
    @Override
    public @Nullable URL getResource(String name) {
        return name.replace('/', '.').startsWith(OURS) ? findResource(name) : super.getResource(name);
    }
}
