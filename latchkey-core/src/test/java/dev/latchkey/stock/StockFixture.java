package dev.latchkey.stock;

import static dev.latchkey.stock.Outcome.Status.ACCEPTED;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofHours;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one test of the stock engine stands on: a topology, a client, and a sale with ten boots and five hats. */
abstract class StockFixture extends LockFixture {
    static final String BOOT = "BOOT";
    static final String HAT = "HAT";

    /** A hold that no test outlasts. {@link #runOut} ends it. */
    static final Duration HOLD = ofHours(1);

    final Latchkey client;
    final Sale sale;

    StockFixture(Topology topology) {
        this(topology, DEFAULTS);
    }

    StockFixture(Topology topology, Settings settings) {
        super(topology);
        client = newStockClient(settings);
        sale = client.createSale(name, SaleRules.none());
        sale.load(new TreeMap<>(Map.of(BOOT, 10L, HAT, 5L)));
    }

    final Latchkey newStockClient(Settings settings) {
        return (Latchkey) newClient(settings);
    }

    /** This test's sale, as another server of the shop sees it. */
    final Sale otherServer() {
        return newStockClient(DEFAULTS).sale(name);
    }

    static Order boots(String id, long quantity) {
        return Order.of(id, "ann", BOOT, quantity);
    }

    static Order cart(String id, long boots, long hats) {
        return Order.of(id, "ann", List.of(new OrderLine(BOOT, boots), new OrderLine(HAT, hats)));
    }

    static Outcome accepted(OrderState state) {
        return new Outcome(ACCEPTED, Optional.of(state), Optional.empty(), false);
    }

    static Outcome repeated(Status status, OrderState state) {
        return new Outcome(status, Optional.of(state), Optional.empty(), true);
    }

    static Outcome refused(Status status) {
        return new Outcome(status, Optional.empty(), Optional.empty(), false);
    }

    static Outcome refused(Status status, OrderState state) {
        return new Outcome(status, Optional.of(state), Optional.empty(), false);
    }

    static Outcome refused(Status status, String sku) {
        return new Outcome(status, Optional.empty(), Optional.of(sku), false);
    }

    static Outcome refused(Status status, OrderState state, String sku) {
        return new Outcome(status, Optional.of(state), Optional.of(sku), false);
    }

    /** Checks that the outcome has a deadline just if its order is held, and returns the rest of it. */
    static Outcome withoutDeadline(Outcome outcome) {
        assertThat(outcome.expiresAt().isPresent())
                .as("whether %s has a deadline", outcome)
                .isEqualTo(outcome.state().equals(Optional.of(OrderState.HELD)));
        return new Outcome(outcome.status(), outcome.state(), outcome.sku(), outcome.repeat());
    }

    /** Checks that the sale takes no order, and gives this reason. */
    static void assertSuspended(Sale view, String reason) {
        assertThatThrownBy(() -> view.buy(boots("while suspended", 1))).isInstanceOf(SaleSuspendedException.class);
        SaleInfo info = view.info();
        assertThat(info.status()).isEqualTo(SaleStatus.SUSPENDED);
        assertThat(info.suspensionReason().orElseThrow()).contains(reason);
    }

    final void assertLevel(String sku, long available, long held, long sold) {
        assertThat(sale.stock(sku)).isEqualTo(new StockLevel(sku, available + held + sold, available, held, sold));
    }

    /** Checks the levels against the order records, the events and the sale's sums. The sale must be at rest. */
    final void assertBooksAgree() {
        List<StockLevel> levels = all(sale::levels, 1000);
        History history = new History(events());
        assertThat(levels).containsExactlyInAnyOrderElementsOf(history.levels());
        assertThat(all(sale::orders, 1000).stream()
                        .sorted(Comparator.comparing(OrderRecord::id))
                        .map(StockFixture::asReplayed))
                .isEqualTo(
                        history.orders().stream().map(StockFixture::asReplayed).toList());
        assertThat(sale.limitGroups()).isEqualTo(history.groups());
        assertThat(all(sale::soldOut, 1000))
                .isEqualTo(
                        levels.stream().filter(level -> level.available() == 0).toList());
        assertThat(sale.reconcile().verdict()).isEqualTo(Reconciliation.Verdict.CONSISTENT);
        SaleInfo info = sale.info();
        assertThat(info.total())
                .isEqualTo(levels.stream().mapToLong(StockLevel::total).sum());
        assertThat(info.held())
                .isEqualTo(levels.stream().mapToLong(StockLevel::held).sum());
        assertThat(info.sold())
                .isEqualTo(levels.stream().mapToLong(StockLevel::sold).sum());
    }

    /** Leaves out the deadline, which {@link #runOut} moves without an event. */
    private static OrderRecord asReplayed(OrderRecord order) {
        return new OrderRecord(order.id(), order.state(), order.order(), Optional.empty(), order.changes());
    }

    final Map<String, OrderState> states() {
        return all(sale::orders, 1000).stream().collect(Collectors.toMap(OrderRecord::id, OrderRecord::state));
    }

    final List<SaleEvent> events() {
        return all(sale::events, 1000);
    }

    final String lastEvent() {
        List<SaleEvent> events = events();
        return events.get(events.size() - 1).id();
    }

    final <T extends SaleEvent> List<T> events(Class<T> type) {
        return events().stream().filter(type::isInstance).map(type::cast).toList();
    }

    static <T> List<T> all(BiFunction<String, Integer, Page<T>> listing, int limit) {
        List<T> items = new ArrayList<>();
        for (Optional<String> next = Optional.of(Page.FIRST); next.isPresent(); ) {
            Page<T> page = listing.apply(next.get(), limit);
            assertThat(page.items()).hasSizeBetween(page.next().isPresent() ? limit : 0, limit);
            items.addAll(page.items());
            next = page.next();
        }
        return items;
    }

    static List<String> ids(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    /** Starts a call for each id before it waits for any. */
    static List<Outcome> atOnce(List<String> ids, Function<String, CompletableFuture<Outcome>> call) {
        return joined(ids.stream().map(call).toList());
    }

    static List<Outcome> joined(List<CompletableFuture<Outcome>> calls) {
        return calls.stream().map(CompletableFuture::join).toList();
    }

    /** Makes calls while the client's two places for batches are taken, so that they leave together and in order. */
    final <T> T inOneBatch(Supplier<T> calls) {
        sale.confirm("loads the script");
        primaries().forEach(server -> server.call("CLIENT", "PAUSE", Long.toString(PATIENCE.toMillis()), "WRITE"));
        try {
            var unused = List.of(sale.confirmAsync("first place"), sale.confirmAsync("second place"));
            return calls.get();
        } finally {
            primaries().forEach(server -> server.call("CLIENT", "UNPAUSE"));
        }
    }

    /** Moves the deadlines of these holds into the past, as if their time had gone by with no client looking. */
    final void runOut(List<String> ids) {
        onPart(
                "ZADD",
                "holds",
                Stream.concat(Stream.of("XX"), ids.stream().flatMap(id -> Stream.of("1", id)))
                        .toArray(String[]::new));
    }

    /** Returns once a consumer on another server has taken an event, on which it hangs until the test is over. */
    final void hangOnNextEvent(String group) throws Exception {
        CompletableFuture<SaleEvent> taken = new CompletableFuture<>();
        CompletableFuture<Boolean> testOver = new CompletableFuture<>();
        closeLater(otherServer().consume(group, event -> {
            taken.complete(event);
            testOver.join();
        }));
        closeLater(() -> testOver.complete(true));
        resultOf(taken);
    }

    /** Leaves these pending events with this consumer, as if it had had them for a minute. */
    final void age(String group, String consumer, List<SaleEvent> events) {
        claim(group, consumer, events, "IDLE", "60000");
    }

    /** Makes each of the group's failing events due. */
    final void ageFailing(String group) {
        List<String> pending =
                onPart("XPENDING", "events", group, "-", "+", "1000").lines().toList();
        for (int i = 0; i < pending.size(); i += 4) {
            if (pending.get(i + 1).startsWith("failed")) {
                onPart("XCLAIM", "events", group, pending.get(i + 1), "0", pending.get(i), "IDLE", "60000", "JUSTID");
            }
        }
    }

    final void claim(String group, String consumer, List<SaleEvent> events, String option, String value) {
        List<String> arguments = new ArrayList<>(List.of(group, consumer, "0"));
        events.forEach(event -> arguments.add(event.id()));
        arguments.addAll(List.of(option, value, "JUSTID"));
        onPart("XCLAIM", "events", arguments.toArray(String[]::new));
    }

    /** Runs a command on one of the sale's keys, behind the engine's back. The reply is empty if the key is missing. */
    final String onPart(String command, String part, String... arguments) {
        return primaries().stream()
                .flatMap(server -> server.call("KEYS", "latchkey:*:sale:" + part + ":" + name)
                        .lines()
                        .map(found -> server.call(Stream.concat(Stream.of(command, found), Stream.of(arguments))
                                .toArray(String[]::new))))
                .collect(Collectors.joining());
    }

    final Instant redisTime() {
        List<Long> time =
                primaries().get(0).call("TIME").lines().map(Long::valueOf).toList();
        return Instant.ofEpochSecond(time.get(0)).plusMillis(time.get(1) / 1000);
    }

    /** Waits until Redis's clock has moved on by this much. */
    final void letPass(Duration time) {
        Instant end = redisTime().plus(time);
        eventually(() -> assertThat(redisTime()).isAfter(end));
    }

    /** Returns a millisecond that has passed, in which this thread made no call. The servers share this machine's clock. */
    static Instant aMomentOfQuiet() {
        Instant moment = Instant.now().truncatedTo(MILLIS).plusMillis(1);
        while (Instant.now().isBefore(moment.plusMillis(1))) {
            LockSupport.parkNanos(200_000);
        }
        return moment;
    }

    /** Counts the script calls that the work takes. */
    final long scriptCalls(Runnable work) {
        primaries().forEach(server -> server.call("CONFIG", "RESETSTAT"));
        work.run();
        return primaries().stream()
                .flatMap(server -> server.call("INFO", "commandstats").lines())
                .filter(line -> line.startsWith("cmdstat_evalsha:"))
                .mapToLong(line -> Long.parseLong(line.split("[=,]", -1)[1]))
                .sum();
    }
}
