package dev.latchkey.internal.stock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.stock.FailingEvent;
import dev.latchkey.stock.StockLimits;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads the events of one sale that its groups have failed to handle, through {@code failing.lua}. */
record FailingEvents(SaleCalls calls) {
    private static final Script FAILING = SaleCalls.script("failing.lua");

    Map<String, Long> countByGroup() {
        Reply reply = calls.read(calls.callInGrace(FAILING));
        Map<String, Long> counts = new TreeMap<>();
        while (reply.hasNext()) {
            counts.put(reply.nextText(), reply.nextLong());
        }
        return Collections.unmodifiableMap(counts);
    }

    List<FailingEvent> oldest(String group, int limit) {
        Require.between("The limit", limit, 1, StockLimits.PAGE);
        List<FailingEvent> events = new ArrayList<>();
        for (String from = "-"; !from.isEmpty() && events.size() < limit; ) {
            Reply reply =
                    calls.read(calls.callInGrace(FAILING).arg(group).arg(from).arg(SaleCalls.STEP));
            from = reply.nextText();
            while (reply.hasNext() && events.size() < limit) {
                long tries = reply.nextLong();
                Instant nextTry = Instant.ofEpochMilli(reply.nextLong());
                events.add(new FailingEvent(Events.read(reply), tries, nextTry));
            }
        }
        return List.copyOf(events);
    }
}
