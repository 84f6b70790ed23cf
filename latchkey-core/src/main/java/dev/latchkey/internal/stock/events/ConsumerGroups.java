package dev.latchkey.internal.stock.events;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.stock.FailingEvent;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.StockLimits;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Moves, reads and removes one sale's consumer groups, and reads the events that they have failed to handle. */
public record ConsumerGroups(SaleCalls calls) {
    private static final Script FAILING = GroupConsumer.script("failing-events.lua");
    private static final Script SET_GROUP = SaleScripts.beside(ConsumerGroups.class, "set-group.lua");
    private static final Script GET_GROUP = SaleScripts.beside(ConsumerGroups.class, "get-group.lua");

    static String checkName(String group) {
        return StockLimits.checkId("A group's name", group);
    }

    public void markHandled(String group, String eventId) {
        var unused = calls.write(move("set", group, eventId));
    }

    public boolean advance(String group, String eventId) {
        return calls.write(move("advance", group, eventId)).nextFlag();
    }

    private Call move(String action, String group, String eventId) {
        return calls.call(SET_GROUP).arg(action).arg(checkName(group)).arg(EventCodec.position(eventId));
    }

    public Optional<String> position(String group) {
        String position =
                calls.read(calls.callInGrace(GET_GROUP).arg(checkName(group))).nextText();
        return SaleCodec.unlessEmpty(position).map(id -> id.equals(EventCodec.position(Page.FIRST)) ? Page.FIRST : id);
    }

    public void remove(String group) {
        var unused = calls.write(calls.call(SET_GROUP).arg("remove").arg(checkName(group)));
    }

    public Map<String, Long> countFailing() {
        Reply reply = calls.read(calls.callInGrace(FAILING));
        Map<String, Long> counts = new TreeMap<>();
        while (reply.hasNext()) {
            counts.put(reply.nextText(), reply.nextLong());
        }
        return Collections.unmodifiableMap(counts);
    }

    public List<FailingEvent> oldestFailing(String group, int limit) {
        checkName(group);
        Require.between("The limit", limit, 1, StockLimits.PAGE);
        List<FailingEvent> events = new ArrayList<>();
        for (String from = "-"; !from.isEmpty() && events.size() < limit; ) {
            Reply reply =
                    calls.read(calls.callInGrace(FAILING).arg(group).arg(from).arg(SaleScripts.STEP));
            from = reply.nextText();
            while (reply.hasNext() && events.size() < limit) {
                Instant nextTry = Instant.ofEpochMilli(reply.nextLong());
                events.addAll(PendingEntry.read(reply, /* hasFailed= */ true).failing(nextTry));
            }
        }
        return events.stream().limit(limit).toList();
    }
}
