package dev.latchkey.server.doctor;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalTopology;
import dev.latchkey.server.Cli;
import dev.latchkey.server.doctor.Finding.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DoctorTest {
    private static final Duration NO_FAILOVER = Duration.ofSeconds(20);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @Test
    void eachDangerComesWithAFixThatCuresIt() {
        redis.call("CONFIG", "SET", "maxmemory", "1gb");
        redis.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");

        Cli sick = Cli.run("doctor", "--redis", redis.url()).exitsWith(1);
        assertThat(sick.out()).containsPattern("danger +eviction").containsPattern("danger +persistence");
        assertThat(redis.call("KEYS", "*").lines()).allMatch(key -> key.endsWith(":server"));

        Pattern.compile("CONFIG SET ([\\w-]+) (\\w+)")
                .matcher(sick.out())
                .results()
                .forEach(fix -> redis.call("CONFIG", "SET", fix.group(1), fix.group(2)));
        assertThat(levels(examine(redis.url()).exitsWith(0)))
                .containsOnlyKeys("version", "eviction", "memory", "persistence", "rights", "clock", "replicas")
                .allSatisfy((check, level) -> assertThat(level).isEqualTo(check.equals("replicas") ? "WARNING" : "OK"));
        Cli.run("doctor", "--redis", redis.url(), "--strict").exitsWith(1);
    }

    @Test
    void evictionOfKeysThatExpireIsOnlyAWarningAndOnlyWithALimit() {
        redis.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        assertThat(levels(examine(redis.url()))).containsEntry("eviction", "OK");

        redis.call("CONFIG", "SET", "maxmemory", "1gb");
        assertThat(levels(examine(redis.url()))).containsEntry("eviction", "WARNING");
    }

    @Test
    void syncingEveryWriteDoesNotCountWhileRewritesSuspendIt() {
        redis.call("CONFIG", "SET", "appendonly", "yes");
        redis.call("CONFIG", "SET", "appendfsync", "always");
        redis.call("CONFIG", "SET", "no-appendfsync-on-rewrite", "yes");

        Cli doctor = examine(redis.url());
        assertThat(levels(doctor)).containsEntry("persistence", "WARNING");
        assertThat(doctor.out()).contains("CONFIG SET no-appendfsync-on-rewrite no");
    }

    @Test
    void everyScriptDeclaresAKey() {
        redis.call("CONFIG", "SET", "slowlog-log-slower-than", "0");
        assertThat(levels(examine(redis.url()))).containsEntry("rights", "OK");

        // A long script is cut short in the log, and its number of keys comes next.
        assertThat(redis.call("SLOWLOG", "GET", "128"))
                .containsPattern("(?s)Asks the ACL.{0,200}more bytes\\)\\W+1\\W+latchkey:v1:doctor");
    }

    @Test
    void aServerThatTheLibraryRefusesAsTooOldIsADanger() throws Exception {
        try (OldVersion old = new OldVersion(redis)) {
            Cli doctor = examine(old.url()).exitsWith(1);
            assertThat(levels(doctor)).isEqualTo(Map.of("version", "DANGER"));
            assertThat(doctor.out()).contains("6.0.", "Move to Redis 6.2");
        }
    }

    @Test
    void whatTheServerDeniesIsUnknown() throws Exception {
        String documented = Files.readAllLines(Path.of("../docs/lock.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .findFirst()
                .orElseThrow();
        redis.call(documented.split(" ", -1));
        Cli doctor = examine(asShop());
        assertThat(levels(doctor))
                .as(doctor.out())
                .containsEntry("eviction", "OK")
                .containsEntry("rights", "OK");

        redis.call("ACL", "SETUSER", "shop", "-info");
        assertThat(rights().get("fix").asString()).endsWith("+info");
        assertThat(levels(examine(asShop()).exitsWith(0)))
                .containsAllEntriesOf(Map.of(
                        "version", "UNKNOWN",
                        "eviction", "UNKNOWN",
                        "memory", "UNKNOWN",
                        "persistence", "UNKNOWN",
                        "replicas", "UNKNOWN",
                        "rights", "WARNING"));
    }

    @Test
    void missingRightsAreNamed() {
        redis.call("ACL", "SETUSER", "shop", "on", ">password", "~latchkey:*", "resetchannels", "+@all", "-xadd");
        JsonNode rights = rights();
        assertThat(rights.get("level").asString()).isEqualTo("DANGER");
        assertThat(rights.get("fix").asString()).contains("~lock:*", "+xadd", "&latchkey:*");

        redis.call(rights.get("fix").asString().replace("<user>", "shop").split(" ", -1));
        assertThat(rights().get("level").asString()).isEqualTo("OK");

        redis.call("ACL", "SETUSER", "shop", "-cluster|slots");
        assertThat(rights().get("fix").asString()).endsWith("+cluster|slots");

        redis.call("ACL", "SETUSER", "shop", "resetkeys", "~lock:*");
        assertThat(rights().get("fix").asString()).contains("~latchkey:*");

        redis.call("ACL", "SETUSER", "shop", "-@scripting");
        assertThat(rights().get("fix").asString()).contains("+@scripting");
    }

    @Test
    void theRightsCheckKnowsEveryCommandThatAScriptNeeds() throws Exception {
        String check = Files.readString(Path.of("src/main/resources/dev/latchkey/server/doctor/rights.lua"));
        try (Stream<Path> files = Files.walk(Path.of("../latchkey-core/src/main/resources"))) {
            for (Path script :
                    files.filter(path -> path.toString().endsWith(".lua")).toList()) {
                Pattern.compile("(?:redis\\.call|write)\\('([A-Z]+)'")
                        .matcher(Files.readString(script))
                        .results()
                        .forEach(call -> assertThat(check).containsPattern("'" + call.group(1) + "[ ']"));
            }
        }
    }

    @Test
    void clocksDifferOnlyBeyondWhatTheNetworkExplains() {
        ClockCheck clocks = new ClockCheck();
        assertThat(clocks.add(new ClockCheck.Offset("near", -1, 1)).level()).isEqualTo(Level.OK);
        assertThat(clocks.add(new ClockCheck.Offset("distant", -2_000, 2_000)).level())
                .isEqualTo(Level.OK);
        assertThat(clocks.amongServers().orElseThrow().level()).isEqualTo(Level.OK);

        assertThat(clocks.add(new ClockCheck.Offset("slow", -5_002, -5_000)).detail())
                .contains("5,000 ms behind");
        assertThat(clocks.amongServers().orElseThrow().level()).isEqualTo(Level.DANGER);
        assertThat(clocks.amongServers().orElseThrow().detail()).contains("near is 4,999 ms ahead of slow");
    }

    @Test
    @Tag("full")
    void everyServerOfAClusterIsExamined() {
        try (LocalCluster cluster =
                LocalCluster.builder(3).failureTimeout(NO_FAILOVER).start()) {
            assertFindsEvictionOnEachServer(cluster, cluster.url());
        }
    }

    @Test
    @Tag("full")
    void everyServerBehindSentinelsWithAPasswordIsExamined() {
        try (LocalSentinels group =
                LocalSentinels.builder().failureTimeout(NO_FAILOVER).start()) {
            Stream.concat(group.servers().stream(), group.sentinels().stream())
                    .forEach(server -> server.call("ACL", "SETUSER", "shop", "on", ">s3cret", "~*", "&*", "+@all"));
            group.sentinels().forEach(sentinel -> sentinel.call("ACL", "SETUSER", "default", ">another"));
            assertFindsEvictionOnEachServer(group, group.url().replace("://", "://shop:s3cret@"));
        }
    }

    private static void assertFindsEvictionOnEachServer(LocalTopology topology, String url) {
        topology.servers().forEach(server -> server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru"));
        Cli doctor = examine(url);

        assertThat(doctor.json().values())
                .filteredOn(finding -> finding.get("detail").asString().contains("allkeys-lru"))
                .extracting(finding -> finding.get("server").asString().replace(" (replica)", ""))
                .doesNotHaveDuplicates()
                .hasSameSizeAs(topology.servers());
        assertThat(doctor.json().values())
                .filteredOn(finding -> finding.get("check").asString().equals("rights"))
                .extracting(finding -> finding.get("level").asString())
                .containsOnly("OK");
        assertThat(doctor.out()).contains("attached", "The servers agree");
    }

    private JsonNode rights() {
        return examine(asShop()).json().values().stream()
                .filter(finding -> finding.get("check").asString().equals("rights"))
                .findAny()
                .orElseThrow();
    }

    private String asShop() {
        return "redis://shop:password@127.0.0.1:" + redis.port();
    }

    private static Cli examine(String url) {
        return Cli.run("doctor", "--redis", url, "--json");
    }

    private static Map<String, String> levels(Cli doctor) {
        return doctor.json().values().stream()
                .collect(toMap(
                        finding -> finding.get("check").asString(),
                        finding -> finding.get("level").asString()));
    }
}
