package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.partitioningBy;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Says which sales exist and which are suspended, at a cost that a health check can pay every second.
 *
 * <p>The set of names may have some that no sale has, so each name needs a check in its own slot. A call checks every
 * sale that is not known to be sound. A hint about a sale, or a change of server, ends that knowledge. Of the rest it
 * checks those whose last check is oldest: 50 that have ended and 50 that have not, for each second since the last call
 * and at least once. So with up to 50 sales every answer is fresh, and a rare caller gets round as soon as a frequent one.
 */
final class SaleDirectory implements Hints.Listener {
    private static final int ROUTINE_CHECKS = 50;
    private static final int CHECKS_AT_ONCE = 200;

    /** A list is kept this long for each name in it, so that reading it again costs the same at any size. */
    private static final long KEEP_NANOS_PER_NAME = MILLISECONDS.toNanos(5);

    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final Hints hints;
    private final Function<String, SaleCalls> calls;
    private final Map<String, Check> checks = new ConcurrentHashMap<>();
    private final AtomicLong doubts = new AtomicLong();
    private final AtomicLong calledNanos = new AtomicLong();
    private volatile Listed last = new Listed(Set.of(), 0, 0);

    /** The names, with the time and the count of doubts from before they were read. */
    private record Listed(Set<String> names, long atNanos, long doubts) {}

    /** It is in the map before its call leaves, so a hint that overtakes the reply removes it. */
    private static final class Check {
        final SaleCalls sale;
        final long atNanos;
        volatile boolean ended;
        volatile boolean passed;

        Check(SaleCalls sale, long atNanos) {
            this.sale = sale;
            this.atNanos = atNanos;
        }

        boolean stands() {
            return passed && !sale.seen().isSuspended(sale.keys());
        }
    }

    SaleDirectory(ScriptRunner runner, Scheduler scheduler, Hints hints, Function<String, SaleCalls> calls) {
        this.runner = runner;
        this.scheduler = scheduler;
        this.hints = hints;
        this.calls = calls;
    }

    List<String> sales() {
        return List.copyOf(existing(readNames()).keySet());
    }

    Map<String, String> suspendedSales() {
        Map<String, String> reasons = existing(recentNames());
        reasons.values().removeIf(String::isEmpty);
        return Collections.unmodifiableMap(reasons);
    }

    /** Returns the set of names, unchecked. A large one is read again only if it is old, or something says it has changed. */
    Set<String> recentNames() {
        Listed known = last;
        int size = known.names().size();
        boolean current = size > ROUTINE_CHECKS
                && known.doubts() == doubts.get()
                && scheduler.nowNanos() - known.atNanos() < size * KEEP_NANOS_PER_NAME
                && onNames("count").nextLong() == size;
        return current ? known.names() : readNames();
    }

    private Set<String> readNames() {
        long atNanos = scheduler.nowNanos();
        long doubtsBefore = doubts.get();
        Reply reply = onNames("list");
        Set<String> names = new HashSet<>();
        while (reply.hasNext()) {
            names.add(reply.nextText());
        }
        if (names.size() > ROUTINE_CHECKS) {
            hints.listen();
        }
        checks.keySet().retainAll(names);
        Listed listed = new Listed(Collections.unmodifiableSet(names), atNanos, doubtsBefore);
        last = listed;
        return listed.names();
    }

    private Reply onNames(String verb) {
        return runner.await(SaleKeys.onSaleNames(StockClient.NAMES).arg(verb));
    }

    /** Returns those of the sales that exist, each with the reason for its suspension or "". */
    private SortedMap<String, String> existing(Set<String> names) {
        SortedMap<String, String> existing = new TreeMap<>();
        List<SaleCalls> due = new ArrayList<>();
        List<Check> standing = new ArrayList<>();
        for (String name : names) {
            existing.put(name, "");
            Check check = checks.get(name);
            if (check != null && check.stands()) {
                standing.add(check);
            } else {
                due.add(calls.apply(name));
            }
        }
        standing.sort(Comparator.comparingLong(check -> check.atNanos));
        long nowNanos = scheduler.nowNanos();
        long turns = ROUTINE_CHECKS * Math.max(1, NANOSECONDS.toSeconds(nowNanos - calledNanos.getAndSet(nowNanos)));
        for (List<Check> kind :
                standing.stream().collect(partitioningBy(check -> check.ended)).values()) {
            kind.stream().limit(turns).forEach(check -> due.add(check.sale));
        }
        for (int from = 0; from < due.size(); from += CHECKS_AT_ONCE) {
            check(due.subList(from, Math.min(due.size(), from + CHECKS_AT_ONCE)), existing);
        }
        return existing;
    }

    private void check(List<SaleCalls> sales, Map<String, String> existing) {
        List<Check> begun = sales.stream()
                .map(sale -> new Check(sale, scheduler.nowNanos()))
                .toList();
        begun.forEach(check -> checks.put(check.sale.name(), check));
        List<Reply> replies = runner.awaitAll(
                sales.stream().map(sale -> sale.callInGrace(SeenPoints.EXISTS)).toList());
        for (int i = 0; i < begun.size(); i++) {
            Check check = begun.get(i);
            if (replies.get(i).nextLong() == SaleCalls.NO_SALE) {
                existing.remove(check.sale.name());
            } else {
                String suspension = replies.get(i).nextText();
                existing.put(check.sale.name(), suspension);
                check.ended = replies.get(i).nextFlag();
                check.passed = suspension.isEmpty();
            }
        }
    }

    @Override
    public void hinted(String sale) {
        checks.remove(sale);
        if (!last.names().contains(sale)) {
            doubts.incrementAndGet();
        }
    }

    @Override
    public void missedHints() {
        checks.clear();
        doubts.incrementAndGet();
    }
}
