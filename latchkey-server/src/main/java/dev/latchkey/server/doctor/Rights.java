package dev.latchkey.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Checks that the URL's user may do all that Latchkey does, through {@code rights.lua}. */
final class Rights {
    private static final String CHANNELS = "channels";
    private static final String CLUSTER_NODES = "+cluster|nodes";

    /** The rights that Latchkey can work without, and what that costs. */
    private static final Map<String, String> OPTIONAL = Map.of(
            CHANNELS,
            "Waiters must poll, which is slower.",
            "+wait",
            "Writes count without replicas, and replicas(n) fails.",
            "+info",
            "Clients cannot see replicas, restarts, promotions or eviction, and do not guard against them.",
            CLUSTER_NODES,
            "On a cluster, clients cannot see whether the other nodes take a primary for failed.");

    private final String keyPrefix;
    private final String script;

    Rights(String keyPrefix) throws IOException {
        this.keyPrefix = keyPrefix;
        try (InputStream in = Objects.requireNonNull(Rights.class.getResourceAsStream("rights.lua"))) {
            script = new String(in.readAllBytes(), UTF_8);
        }
    }

    Verdict check(Node node) {
        Optional<List<String>> answer = node.ask(
                redis -> redis.<List<String>>eval(script, ScriptOutputType.MULTI, new String[0], keyPrefix + "doctor"));
        if (answer.isEmpty()) {
            return Verdict.danger(
                    "The server runs no scripts for this user, and every call is one.", grant("+@scripting"));
        }
        List<String> lacking = new ArrayList<>(answer.get());
        if (node.info("cluster_enabled").equals(Optional.of("0"))) {
            lacking.remove(CLUSTER_NODES);
        }
        if (lacking.isEmpty()) {
            return Verdict.ok("The user may do all that Latchkey does.");
        } else if (lacking.contains("?")) {
            return Verdict.unknown(
                    "Scripts run, but before Redis 7 a server cannot be asked about other rights.",
                    "Compare ACL GETUSER with the rules in the lock's manual.");
        }
        Set<String> rules = new LinkedHashSet<>();
        lacking.forEach(lack -> rules.addAll(rulesFor(lack)));
        String fix = grant(String.join(" ", rules));
        if (OPTIONAL.keySet().containsAll(lacking)) {
            return Verdict.warning(
                    "The user lacks " + String.join(" and ", lacking) + ". "
                            + lacking.stream().map(OPTIONAL::get).collect(joining(" ")),
                    fix);
        }
        return Verdict.danger("Calls will fail: the user lacks " + String.join(", ", lacking) + ".", fix);
    }

    private List<String> rulesFor(String lack) {
        return switch (lack) {
            case "lock keys" -> List.of("~" + keyPrefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*", "+get", "+set");
            case "own keys" -> List.of("~latchkey:*", "+get", "+set");
            case CHANNELS -> List.of("&latchkey:*", "+publish", "+subscribe");
            default -> List.of(lack);
        };
    }

    private static String grant(String rules) {
        return "ACL SETUSER <user> " + rules;
    }
}
