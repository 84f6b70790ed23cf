package dev.latchkey.internal.stock.format;

import static dev.latchkey.internal.redis.Keys.NAMESPACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.BatchKey;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.Slots;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one sale, in the order in which {@code sale.lua} binds them. Equal if the names are. The names are the stored
 * format, described in {@code docs/maintainers/layout-stock.md}.
 */
public final class SaleKeys implements BatchKey {
    /** The channel on which clients hear which sale has changed. */
    public static final String CHANGES_CHANNEL = NAMESPACE + "changed";

    private static final String SALE_NAMES = NAMESPACE + "sales";
    private static final List<String> STARTS = List.of(
            "sale:meta:",
            "sale:levels:",
            "sale:skus:",
            "sale:orders:",
            "sale:buyers:",
            "sale:holds:",
            "sale:adjustments:",
            "sale:events:",
            "gone:",
            "sale:notes:",
            "sale:groups:",
            "sale:soldout:",
            "sale:lingering:",
            "sale:checkpoint:",
            "sale:ended:");

    private final String name;
    private final int slot;
    private final List<byte[]> keys;

    public SaleKeys(String name) {
        this.name = name;
        this.slot = Slots.of(name.getBytes(UTF_8));
        this.keys =
                STARTS.stream().map(start -> Keys.inSlot(slot, start + name)).toList();
    }

    /** Starts a call on the set of all sales' names. */
    public static Call onSaleNames(Script script) {
        byte[] key = SALE_NAMES.getBytes(UTF_8);
        return new Call(script, Slots.of(key)).key(key);
    }

    /** As {@link #onSaleNames}, with the hash of purge marks as a second key. Its hash tag puts it in the same slot. */
    public static Call onSaleNamesAndMarks(Script script) {
        return onSaleNames(script).key((NAMESPACE + "{" + SALE_NAMES + "}:purging").getBytes(UTF_8));
    }

    public String name() {
        return name;
    }

    /** Starts a call that has all the sale's keys. */
    public Call call(Script script) {
        Call call = new Call(script, slot);
        keys.forEach(call::key);
        return call;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SaleKeys sale && name.equals(sale.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }
}
