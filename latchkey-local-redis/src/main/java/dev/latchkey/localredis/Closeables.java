package dev.latchkey.localredis;

import java.io.Closeable;
import java.io.IOException;

/** Closes sockets and files where a failure to close leaves nothing to do. */
final class Closeables {
    private Closeables() {}

    static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            // It had ended already.
        }
    }
}
