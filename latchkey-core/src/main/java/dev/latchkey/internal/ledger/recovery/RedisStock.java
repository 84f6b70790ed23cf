package dev.latchkey.internal.ledger.recovery;

import dev.latchkey.internal.ledger.tables.RecordedCorrections;
import dev.latchkey.internal.stock.format.CountStamp;
import dev.latchkey.internal.stock.format.LevelChange;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.recovery.RecoveryReader;
import dev.latchkey.internal.stock.retention.Checkpoint;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What Redis knows of a sale apart from its orders. It reads the checkpoint and the events, and then the hashes, so either can
 * stand in for the other where a key is missing.
 */
final class RedisStock {
    /** Each SKU's level, and its net total by the checkpoint and the events alone. */
    final Map<String, StockLevel> levels = new LinkedHashMap<>();

    final Map<String, Long> totalsByEvents = new HashMap<>();

    /** The sold units of the orders that have left, by SKU. */
    final Map<String, Long> retired = new HashMap<>();

    /** One that has no event has the time of the suspension. */
    final Map<String, SaleEvent.Adjusted> adjustments = new LinkedHashMap<>();

    final Set<String> adjustmentsWithoutEvents = new HashSet<>();

    /** The SKUs whose totals were loaded or restored after the ledger's last event. */
    final Set<String> setLater = new HashSet<>();

    /** Each SKU's last count, as its note has it, and by any source. */
    final Map<String, CountStamp> stamps = new HashMap<>();

    final Map<String, SaleEvent.Recounted> lastCounts = new TreeMap<>();
    final List<SaleEvent.Recounted> laterCounts = new ArrayList<>();

    final Map<String, LimitGroup> groups = new TreeMap<>();

    /** The groups that were set or removed after the ledger's last event. */
    final Map<String, LimitGroup> laterGroups = new HashMap<>();

    /** The rules and status, if they were set after the ledger's last event. */
    Optional<SaleRules> laterRules = Optional.empty();

    Optional<SaleStatus> laterStatus = Optional.empty();

    /** The time of the last event that both sides are known to have. */
    Instant sharedUntil;

    boolean revives;
    long eventsAfterAnchor;

    private final Overlap overlap;
    private final Map<String, LevelChange> sums = new LinkedHashMap<>();

    RedisStock(RecoveryReader redis, Overlap overlap) {
        this.overlap = overlap;
        RecoveryReader.Remains remains = overlap.redis().remains();
        revives = remains.revives();
        sharedUntil = overlap.hasEvents() ? overlap.anchor() : remains.ledgerReached();
        if (overlap.redis().exists()) {
            readCheckpoint(redis.checkpoint());
            if (overlap.hasEvents()) {
                redis.eachPageOfEvents(page -> page.forEach(stored -> {
                    eventsAfterAnchor++;
                    note(stored.event());
                    stored.restored().ifPresent(this::noteWithoutEvent);
                }));
                sums.forEach((sku, sum) -> {
                    totalsByEvents.put(sku, sum.total());
                    levels.put(sku, SaleCodec.level(sku, sum.total(), sum.held(), sum.sold()));
                });
            }
            readHashes(redis);
        }
        if (overlap.kind() != Overlap.Kind.AHEAD
                || sharedUntil.equals(Instant.EPOCH)
                || sharedUntil.isAfter(overlap.position().time())) {
            sharedUntil = overlap.position().time();
        }
    }

    private void readCheckpoint(Checkpoint checkpoint) {
        Map<String, Checkpoint.Base> bases = new TreeMap<>();
        Set<String> counted = new HashSet<>();
        checkpoint.eachPart(part -> {
            part.bases().forEach(base -> bases.put(base.sku(), base));
            if (overlap.hasEvents()) {
                part.groups().forEach(group -> groups.put(group.name(), group));
                part.orders().stream()
                        .filter(order -> counted.add(order.id()))
                        .forEach(order -> LevelChange.addOrder(sums, order));
            }
        });
        for (Checkpoint.Base base : bases.values()) {
            retired.put(base.sku(), base.retired());
            sums.merge(base.sku(), new LevelChange(base.netTotal(), 0, base.retired()), LevelChange::plus);
        }
        if (overlap.hasEvents()
                && (overlap.kind() == Overlap.Kind.BEHIND || overlap.kind() == Overlap.Kind.OTHER_SALE)) {
            checkpoint.head().ifPresent(head -> {
                laterRules = Optional.of(head.rules());
                laterStatus = Optional.of(head.status()).filter(status -> status != SaleStatus.OPEN);
            });
        }
    }

    private void note(SaleEvent event) {
        LevelChange.addEvent(sums, event);
        if (event instanceof SaleEvent.Loaded loaded) {
            sums.merge(loaded.sku(), new LevelChange(loaded.total(), 0, 0), LevelChange::plus);
        } else if (event instanceof SaleEvent.Adjusted adjusted) {
            adjustments.put(adjusted.adjustmentId(), adjusted);
        } else if (event instanceof SaleEvent.Recounted count) {
            lastCounts.put(count.sku(), count);
        } else if (event instanceof SaleEvent.GroupLimited limited) {
            groups.put(limited.group().name(), limited.group());
        }
        revives |= event instanceof SaleEvent.CancelledLate
                || (event instanceof SaleEvent.Confirmed confirmed && confirmed.late());
        if (overlap.isLater(event)) {
            noteLater(event);
        } else {
            sharedUntil = event.time();
        }
    }

    private void noteLater(SaleEvent event) {
        if (event instanceof SaleEvent.Created created) {
            laterRules = Optional.of(created.rules());
        } else if (event instanceof SaleEvent.RulesChanged changed) {
            laterRules = Optional.of(changed.rules());
        } else if (event instanceof SaleEvent.StatusChanged changed) {
            laterStatus = Optional.of(changed.status());
        } else if (event instanceof SaleEvent.Loaded loaded) {
            setLater.add(loaded.sku());
        } else if (event instanceof SaleEvent.TotalRestored restored) {
            setLater.add(restored.sku());
        } else if (event instanceof SaleEvent.Recounted count) {
            laterCounts.add(count);
        } else if (event instanceof SaleEvent.GroupLimited limited) {
            laterGroups.put(limited.group().name(), limited.group());
        }
    }

    private void readHashes(RecoveryReader redis) {
        redis.eachPageOfLevels(page -> page.forEach(level -> levels.put(level.sku(), level)));
        redis.eachPageOfAdjustments(page -> page.forEach(this::noteWithoutEvent));
        redis.eachPageOfNotes(notes -> stamps.putAll(notes.counts()));
        stamps.forEach(this::noteStamp);
        if (!overlap.hasEvents()) {
            redis.eachGroup(group -> groups.put(group.name(), group));
            if (overlap.hasTrimmed() && overlap.redis().remains().hasOrders()) {
                deriveRetired(redis);
            }
        }
    }

    private void noteWithoutEvent(SaleEvent.Adjusted each) {
        if (!adjustments.containsKey(each.adjustmentId())) {
            String unknown = RecordedCorrections.idAt(overlap.redis().since());
            adjustmentsWithoutEvents.add(each.adjustmentId());
            adjustments.put(
                    each.adjustmentId(),
                    new SaleEvent.Adjusted(unknown, each.adjustmentId(), each.sku(), each.delta()));
        }
    }

    /** A stamp has no event once that is trimmed or lost, or if a recovery wrote it. */
    private void noteStamp(String sku, CountStamp stamp) {
        SaleEvent.Recounted count = new SaleEvent.Recounted(
                RecordedCorrections.idAt(Instant.ofEpochMilli(TimeUnit.MICROSECONDS.toMillis(stamp.beganMicros()))),
                stamp.recountId(),
                sku,
                stamp.units(),
                Instant.ofEpochMilli(stamp.asOfMillis()),
                0,
                0);
        if (stamp.asOfMillis() > 0 && !isSameCount(count, lastCounts.get(sku))) {
            lastCounts.put(sku, count);
        }
    }

    static boolean isSameCount(SaleEvent.Recounted one, SaleEvent.@Nullable Recounted other) {
        return other != null && one.asOf().equals(other.asOf()) && one.units() == other.units();
    }

    /** Without the checkpoint, the retired units are those that no record accounts for. */
    private void deriveRetired(RecoveryReader redis) {
        Map<String, LevelChange> byRecords = new HashMap<>();
        redis.eachPageOfOrders(page -> page.forEach(order -> LevelChange.addOrder(byRecords, order)));
        levels.forEach((sku, level) -> retired.putIfAbsent(
                sku,
                Math.max(
                        0,
                        level.sold()
                                - byRecords.getOrDefault(sku, LevelChange.NONE).sold())));
    }
}
