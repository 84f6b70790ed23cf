package dev.latchkey.internal.stock.calls;

import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.stock.format.Slice;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.StockLimits;

/** Loads a sale's scripts, and defines the constants that Java and Lua share. */
public final class SaleScripts {
    /** The first value of a reply if the sale does not exist. */
    public static final long NO_SALE = 0;

    /** The first value of a reply whose results follow. */
    private static final long OK = 1;

    /** The first value of a reply if the script did one bounded step, and must be called again. */
    static final long AGAIN = 2;

    /** The first value of a reply if the sale is suspended. The reason follows. */
    static final long SUSPENDED = 3;

    /** The first value of a reply if a reader's cursor is not an event of the sale. The reason follows. */
    static final long CURSOR_GONE = 4;

    /** The most lines, SKUs or events in one call, which keeps it to a millisecond or two of Redis's time. */
    public static final int STEP = 200;

    /** A sale's events cause at most one change hint in this time. */
    public static final long HINT_MILLIS = 100;

    /** This much text costs Redis about as much time as one more line. */
    private static final int BYTES_PER_LINE = 256;

    private SaleScripts() {}

    /** Loads a script that includes {@code sale.lua}, from the package of the class that packs its arguments. */
    public static Script beside(Class<?> caller, String file) {
        Script script = Script.beside(caller, file)
                .with("NO_SALE", NO_SALE)
                .with("OK", OK)
                .with("AGAIN", AGAIN)
                .with("SUSPENDED", SUSPENDED)
                .with("CURSOR_GONE", CURSOR_GONE)
                .with("STEP", STEP)
                .with("BYTES_PER_LINE", BYTES_PER_LINE)
                .with("SMALL_GROUP", StockLimits.SMALL_GROUP)
                .with("PACK", Slice.PACK)
                .with("PACK_SIZE", Slice.PACK_SIZE)
                .with("HINT_MILLIS", HINT_MILLIS)
                .with("CHANGES_CHANNEL", SaleKeys.CHANGES_CHANNEL);
        for (OrderState state : OrderState.values()) {
            script = script.with(state.name(), SaleCodec.ofState(state));
        }
        return script;
    }

    /** Returns the work that an order's contents cost Redis, in lines. Long text counts as more lines. */
    public static int weight(int lines, int bytes) {
        return lines + bytes / BYTES_PER_LINE;
    }
}
