package dev.latchkey.internal.stock.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.partitioningBy;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.events.ChangeHints;
import dev.latchkey.internal.threads.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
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
 * <p>{@link SaleNames} may list a sale that does not exist, so each name needs a check in its own slot. A check that found
 * the sale present and not suspended is cached, until a hint about the sale or a change of server invalidates it. A call
 * checks every sale without a cached result, and refreshes the oldest cached ones: 50 ended and 50 other sales for each
 * second since the last call, and at least that many. So with up to 50 sales every answer is fresh, and a caller that comes
 * rarely gets through all sales as soon as one that comes often.
 *
 * <p>Any thread may call it, and hints arrive on I/O threads. It takes no lock: two callers at worst check a sale twice.
 */
public final class SaleDirectory implements ChangeHints.Listener {
    /** How many cached checks of each kind, ended or not, are refreshed in a second. */
    private static final int ROUTINE_CHECKS = 50;

    private static final int CHECKS_AT_ONCE = 200;

    /** The list is cached this long for each name in it, so that Redis sends as many names a second at any size. */
    private static final long KEEP_NANOS_PER_NAME = MILLISECONDS.toNanos(5);

    private final SaleNames saleNames;
    private final Scheduler scheduler;
    private final ChangeHints hints;
    private final Function<String, SaleCalls> calls;
    private final Map<String, Check> checks = new ConcurrentHashMap<>();
    private final AtomicLong invalidations = new AtomicLong();
    private final AtomicLong calledNanos = new AtomicLong();
    private volatile Listed last = new Listed(Set.of(), 0, 0);

    /** The names, with the time and the count of invalidations from before they were read. */
    private record Listed(Set<String> names, long atNanos, long invalidations) {}

    /** One check. It is cached before its call is sent, so that a hint which arrives before the reply still invalidates it. */
    private static final class Check {
        final SaleCalls sale;
        final long atNanos;
        volatile boolean ended;
        volatile boolean passed;

        Check(SaleCalls sale, long atNanos) {
            this.sale = sale;
            this.atNanos = atNanos;
        }

        boolean isValid() {
            return passed && !sale.wasSuspended();
        }
    }

    public SaleDirectory(
            SaleNames saleNames, Scheduler scheduler, ChangeHints hints, Function<String, SaleCalls> calls) {
        this.saleNames = saleNames;
        this.scheduler = scheduler;
        this.hints = hints;
        this.calls = calls;
    }

    public List<String> sales() {
        return List.copyOf(existing(readNames()).keySet());
    }

    public Map<String, String> suspendedSales() {
        Map<String, String> reasons = existing(recentNames());
        reasons.values().removeIf(String::isEmpty);
        return Collections.unmodifiableMap(reasons);
    }

    /**
     * Returns those of these sales that Redis lacks and has not purged. Each that is not listed is checked, and a reply that
     * tells of a purge makes the client forget the sale's history.
     */
    public List<String> lostAmong(List<String> seen) {
        Set<String> listed = existing(recentNames()).keySet();
        List<SaleCalls> absent =
                seen.stream().filter(name -> !listed.contains(name)).map(calls).toList();
        Map<String, String> found = new TreeMap<>();
        checkAll(absent, found);
        return absent.stream()
                .filter(sale -> !found.containsKey(sale.name()) && sale.hasSeenHistory())
                .map(SaleCalls::name)
                .sorted()
                .toList();
    }

    /** Returns the set of names, unchecked. A large one is read again only if it is old, or something says it has changed. */
    public Set<String> recentNames() {
        Listed known = last;
        int size = known.names().size();
        boolean current = size > ROUTINE_CHECKS
                && known.invalidations() == invalidations.get()
                && scheduler.nowNanos() - known.atNanos() < size * KEEP_NANOS_PER_NAME
                && saleNames.count() == size;
        return current ? known.names() : readNames();
    }

    private Set<String> readNames() {
        long atNanos = scheduler.nowNanos();
        long invalidationsBefore = invalidations.get();
        Set<String> names = saleNames.list();
        if (names.size() > ROUTINE_CHECKS) {
            hints.listen();
        }
        checks.keySet().retainAll(names);
        Listed listed = new Listed(Collections.unmodifiableSet(names), atNanos, invalidationsBefore);
        last = listed;
        return listed.names();
    }

    /** Returns those of the sales that exist, each with the reason for its suspension or "". */
    private SortedMap<String, String> existing(Set<String> names) {
        SortedMap<String, String> existing = new TreeMap<>();
        List<SaleCalls> due = new ArrayList<>();
        List<Check> cached = new ArrayList<>();
        for (String name : names) {
            existing.put(name, "");
            Check check = checks.get(name);
            if (check != null && check.isValid()) {
                cached.add(check);
            } else {
                due.add(calls.apply(name));
            }
        }
        cached.sort(Comparator.comparingLong(check -> check.atNanos));
        long nowNanos = scheduler.nowNanos();
        long turns = ROUTINE_CHECKS * Math.max(1, NANOSECONDS.toSeconds(nowNanos - calledNanos.getAndSet(nowNanos)));
        for (List<Check> kind :
                cached.stream().collect(partitioningBy(check -> check.ended)).values()) {
            kind.stream().limit(turns).forEach(check -> due.add(check.sale));
        }
        checkAll(due, existing);
        return existing;
    }

    private void checkAll(List<SaleCalls> sales, Map<String, String> existing) {
        for (int from = 0; from < sales.size(); from += CHECKS_AT_ONCE) {
            check(sales.subList(from, Math.min(sales.size(), from + CHECKS_AT_ONCE)), existing);
        }
    }

    private void check(List<SaleCalls> sales, Map<String, String> existing) {
        List<Check> begun = sales.stream()
                .map(sale -> new Check(sale, scheduler.nowNanos()))
                .toList();
        begun.forEach(check -> checks.put(check.sale.name(), check));
        List<Reply> replies = saleNames
                .runner()
                .awaitAll(sales.stream().map(SaleCalls::existsCall).toList());
        for (int i = 0; i < begun.size(); i++) {
            Check check = begun.get(i);
            if (replies.get(i).nextLong() == SaleScripts.NO_SALE) {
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
            invalidations.incrementAndGet();
        }
    }

    @Override
    public void missedHints() {
        checks.clear();
        invalidations.incrementAndGet();
    }
}
