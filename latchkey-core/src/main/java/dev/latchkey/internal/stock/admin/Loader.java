package dev.latchkey.internal.stock.admin;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.StockLimits;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Checks a load, and takes it through {@code load.lua} in steps. */
public final class Loader {
    private static final long ADDED = -1;
    private static final Script LOAD =
            SaleScripts.beside(Loader.class, "load.lua").with("ADDED", ADDED);

    private Loader() {}

    public static LoadResult load(SaleCalls calls, Map<String, Long> totals) {
        Objects.requireNonNull(totals, "The totals are null.");
        Require.between("The number of SKUs in a load", totals.size(), 0, StockLimits.SKUS);
        List<Map.Entry<String, Long>> entries =
                totals.entrySet().stream().map(Loader::checked).toList();
        Set<String> added = new LinkedHashSet<>();
        Set<String> unchanged = new LinkedHashSet<>();
        Map<String, Long> differing = new LinkedHashMap<>();
        int from = 0;
        do {
            List<Map.Entry<String, Long>> step =
                    entries.subList(from, Math.min(entries.size(), from + SaleScripts.STEP));
            Call call = calls.call(LOAD).arg(StockLimits.SKUS);
            step.forEach(entry -> call.arg(entry.getKey()).arg(entry.getValue()));
            Reply reply = calls.write(call, calls.deadline(), /* recoverable= */ true);
            if (!reply.nextFlag()) {
                throw new SaleConflictException("Sale '" + calls.name() + "' cannot have more than 5,000,000 SKUs. This"
                        + " load stopped after adding " + added.size() + "; put the rest in another sale.");
            }
            for (Map.Entry<String, Long> entry : step) {
                long existing = reply.nextLong();
                if (existing == ADDED) {
                    added.add(entry.getKey());
                } else if (existing == entry.getValue()) {
                    unchanged.add(entry.getKey());
                } else {
                    differing.put(entry.getKey(), existing);
                }
            }
            from += step.size();
        } while (from < entries.size());
        return new LoadResult(
                Collections.unmodifiableSet(added),
                Collections.unmodifiableSet(unchanged),
                Collections.unmodifiableMap(differing));
    }

    private static Map.Entry<String, Long> checked(Map.Entry<String, Long> entry) {
        return Map.entry(entry.getKey(), StockLimits.checkTotal(entry.getKey(), entry.getValue()));
    }
}
