package dev.latchkey.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Checks that the URL's user may do all that Latchkey does, through {@code rights.lua}. */
final class RightsCheck {
    private static final String OWN_KEY = "latchkey:v1:doctor";
    private static final String CLUSTER_SLOTS = "+cluster|slots";
    private static final String COMPARE = "Compare ACL GETUSER with the rules in the lock's manual.";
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
            CLUSTER_SLOTS,
            "Clients cannot tell that this is a single server, so calls on different locks share no round trip.",
            CLUSTER_NODES,
            "On a cluster, clients cannot see whether the other nodes take a primary for failed.");

    private final String keyPrefix;
    private final String script;

    RightsCheck(String keyPrefix) throws IOException {
        this.keyPrefix = keyPrefix;
        try (InputStream in = Objects.requireNonNull(RightsCheck.class.getResourceAsStream("rights.lua"))) {
            script = new String(in.readAllBytes(), UTF_8);
        }
    }

    /**
     * A script must declare a key, and a cluster node runs it only for a slot that it serves. So this tries a key in
     * each range of slots until the node takes one.
     */
    Verdict check(Node node) {
        List<Object> ranges =
                node.isClustered() ? node.ask(RedisCommands::clusterSlots).orElse(List.of()) : List.of();
        if (!ranges.isEmpty()) {
            var unused = node.ask(RedisCommands::readOnly); // Or a replica would redirect every key.
        }
        Stream<String> keys = ranges.isEmpty()
                ? Stream.of(OWN_KEY)
                : ranges.stream().map(range -> ownKeyIn((Long) ((List<?>) range).get(0)));
        return keys.map(key -> check(node, key))
                .flatMap(Optional::stream)
                .findFirst()
                .orElseGet(() -> Verdict.unknown("This node of a cluster sent the script elsewhere.", COMPARE));
    }

    private static String ownKeyIn(long slot) {
        return IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> OWN_KEY + ":" + i)
                .filter(key -> SlotHash.getSlot(key) == slot)
                .findFirst()
                .orElseThrow();
    }

    /** Returns nothing if the key is another node's. */
    private Optional<Verdict> check(Node node, String key) {
        return node.askOr(
                redis -> Optional.of(judge(
                        node, redis.eval(script, ScriptOutputType.MULTI, new String[] {key}, keyPrefix + "doctor"))),
                refusal -> refusal.matches("(MOVED|ASK) .*") ? Optional.empty() : Optional.of(refused(node, refusal)));
    }

    private Verdict refused(Node node, String refusal) {
        if (refusal.matches("NOPERM .*permissions to access.*")) {
            return judge(node, List.of("own keys"));
        } else if (refusal.startsWith("NOPERM") || refusal.startsWith("ERR unknown command")) {
            return Verdict.danger(
                    "The server runs no scripts for this user, and every call is one.", grant("+@scripting"));
        }
        return Verdict.unknown("The server would not run a script: " + refusal, "Run this again once it takes calls.");
    }

    private Verdict judge(Node node, List<String> answer) {
        List<String> lacking = new ArrayList<>(answer);
        // A single server needs no CLUSTER NODES. On a cluster, ConfigChecks reports a denied CLUSTER SLOTS.
        lacking.remove(node.info("cluster_enabled").equals(Optional.of("0")) ? CLUSTER_NODES : CLUSTER_SLOTS);
        if (lacking.isEmpty()) {
            return Verdict.ok("The user may do all that Latchkey does.");
        } else if (lacking.contains("?")) {
            return Verdict.unknown(
                    "Scripts run, but before Redis 7 a server cannot be asked about other rights.", COMPARE);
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
