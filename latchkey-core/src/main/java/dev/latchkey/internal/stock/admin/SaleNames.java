package dev.latchkey.internal.stock.admin;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleErrors;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.stock.SaleConflictException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;

/**
 * Keeps the set of all sales' names in Redis, through {@code sale-names.lua}.
 *
 * <p>On a cluster the set is in another slot than the sales, so it cannot change in the same step as they do. It may
 * therefore name a sale that does not exist, and {@link SaleDirectory} checks each name. Its shard can also lose it while
 * the sales live on, so each client adds the sales that it meets again.
 *
 * <p>A purge first puts a mark on the name, and a creation clears it. The name is removed only while it has that mark, so a
 * late purge cannot hide a new sale of the same name.
 */
public record SaleNames(ScriptRunner runner) {
    private static final Script NAMES = Script.beside(SaleNames.class, "sale-names.lua");
    private static final int MAX_SALES = 10_000;

    /**
     * Runs a sale's creation, and lists its name both before, in case this process dies, and after, in case a purge has
     * removed it in between. All three steps share one timeout.
     */
    public <T> T register(SaleCalls sale, Function<Deadline, T> creation) {
        Deadline deadline = sale.deadline();
        add(change("add", sale.name(), "").unlessEvicting(), deadline);
        T created = creation.apply(deadline);
        add(change("add", sale.name(), ""), deadline);
        return created;
    }

    /** Takes a purged sale's name off the list, unless a new sale has it. It may be cut short or repeated at any point. */
    public void unregister(SaleCalls sale) {
        String mark = purgeStep(change("mark", sale.name(), "")).nextText();
        if (mark.isEmpty() || exists(sale)) {
            return;
        }
        purgeStep(change("remove", sale.name(), mark));
        if (exists(sale)) { // Release 0.1.0 creates a sale without clearing the mark.
            purgeStep(change("add", sale.name(), ""));
        }
    }

    /** Lists an existing sale again, in the background, in case the set's shard has lost it. It leaves any mark as it is. */
    public void relist(String name) {
        if (runner.isSharded()) {
            runner.run(
                    SaleKeys.onSaleNames(NAMES).arg("add").arg(name).arg(MAX_SALES),
                    Receiver.of(reply -> {}, failure -> {}));
        }
    }

    Set<String> list() {
        Reply reply = runner.await(SaleKeys.onSaleNames(NAMES).arg("list"));
        Set<String> names = new HashSet<>();
        while (reply.hasNext()) {
            names.add(reply.nextText());
        }
        return names;
    }

    long count() {
        return runner.await(SaleKeys.onSaleNames(NAMES).arg("count")).nextLong();
    }

    private boolean exists(SaleCalls sale) {
        return purgeStep(sale.existsCall()).nextLong() != SaleScripts.NO_SALE;
    }

    /** The sale has been deleted by now, so no failure may say that the purge did nothing. */
    private Reply purgeStep(Call call) {
        return runner.await(call, failure -> SaleErrors.ofWrite(failure.afterUnansweredCopy(true)));
    }

    private static Call change(String verb, String name, String mark) {
        Call call = SaleKeys.onSaleNamesAndMarks(NAMES);
        return call.arg(verb).arg(name).arg(MAX_SALES).arg(mark).acknowledged();
    }

    private static void add(Call call, Deadline deadline) {
        if (!deadline.await(call, SaleErrors::ofWrite).nextFlag()) {
            throw new SaleConflictException("Redis already has 10,000 sales. Purge some that have ended.");
        }
    }
}
