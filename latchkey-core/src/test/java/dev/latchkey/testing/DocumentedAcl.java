package dev.latchkey.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The ACL user that the manual advises, who may also use the fenced value "stock". */
public final class DocumentedAcl {
    private static final String COMMAND = "ACL SETUSER ";

    private DocumentedAcl() {}

    /** The values of a {@code user} directive. */
    public static String[] user() throws IOException {
        String command = Files.readAllLines(Path.of("../docs/lock.md")).stream()
                .filter(line -> line.startsWith(COMMAND))
                .findFirst()
                .orElseThrow();
        return (command.substring(COMMAND.length()) + " ~stock").split(" ", -1);
    }

    public static String signedIn(String url) {
        return url.replace("://", "://shop:password@");
    }
}
