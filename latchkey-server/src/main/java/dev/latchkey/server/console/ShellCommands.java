package dev.latchkey.server.console;

import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.server.recovery.LossChecks;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * Writes the commands that the page shows, for the way in which this service was started. They hold no token and no URL,
 * which may have a password.
 *
 * @param properties the starter's, of which a recovery must share those on safety
 */
public record ShellCommands(
        Tokens tokens,
        Path folder,
        boolean externalRedis,
        boolean ledger,
        boolean externalLedger,
        Map<String, Object> properties) {

    /** Returns the header for {@code curl}, as one word of a shell, or empty if no token is needed. */
    Optional<String> authorization() {
        return tokens.sourceOf(Role.ADMIN)
                .map(source -> source.file()
                        .map(file -> "$(cat " + quoted(file.toAbsolutePath()) + ")")
                        .orElse("$" + source.variable()))
                .map(token -> "\"Authorization: Bearer " + token + "\"");
    }

    /** Without a ledger, a suspended sale is repaired from what Redis has left. Of a lost one, nothing is left. */
    String recover(String sale, boolean lost) {
        return LossChecks.command(sale) + flags(!ledger && !lost);
    }

    String recoverAll() {
        return "latchkey recover --all" + flags(!ledger);
    }

    /** Returns the sentences that go with {@link #recover}. */
    String advice(boolean lost) {
        String where = externalRedis ? " Give it the service's Redis, with --redis or in LATCHKEY_REDIS_URL." : "";
        if (ledger) {
            return "This command brings it back without opening it, and lists any orders to refund." + where
                    + (externalLedger ? " Give it the ledger's database, with --jdbc or in LATCHKEY_JDBC_URL." : "");
        } else if (lost) {
            return "This instance keeps no ledger. If no other does, only a backup of Redis has the sale. Otherwise this"
                    + " command brings it back, given that ledger's database with --jdbc." + where;
        }
        return "This instance keeps no ledger. If another does, give this command its --jdbc in place of --no-ledger."
                + " Otherwise check your payments first: it goes by what Redis has left." + where;
    }

    private String flags(boolean noLedger) {
        boolean usesFolder = !externalRedis || (ledger && !externalLedger);
        Object replicas = properties.get("latchkey.replicas");
        return (usesFolder ? " --data " + quoted(folder) : "")
                + (noLedger ? " --no-ledger" : "")
                + (replicas == null ? "" : " --replicas " + replicas)
                + (properties.containsKey("latchkey.allow-eviction") ? " --allow-eviction" : "");
    }

    private static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\\''") + "'";
    }
}
