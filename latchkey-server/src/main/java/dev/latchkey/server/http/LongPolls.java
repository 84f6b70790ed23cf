package dev.latchkey.server.http;

import dev.latchkey.server.http.LongPoll.Kind;
import dev.latchkey.server.http.Problem.Code;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;

/**
 * The {@link LongPoll} calls that are waiting. It limits their number, and ends them when the service stops, which
 * would otherwise wait for them. This object's lock guards its state, and no call is cancelled under it.
 */
final class LongPolls implements ApplicationListener<ContextClosedEvent> {
    private static final Problem FULL =
            Code.OVERLOADED.because("Too many calls are waiting on this instance. Try again later.");
    private static final Problem STOPPING =
            Code.STOPPING.because("This instance is stopping, which ends the wait. Repeat the call on any instance.");

    private final Map<Kind, Set<PendingAnswer>> waiting = new EnumMap<>(Kind.class);
    private final int maxOfEachKind;
    private boolean stopping;

    LongPolls(int maxOfEachKind) {
        this.maxOfEachKind = maxOfEachKind;
    }

    /** Lets a call wait, or cancels it. */
    void admit(Kind kind, PendingAnswer call) {
        Problem refusal = add(kind, call);
        if (refusal != null) {
            call.cancel(refusal);
        } else {
            call.markAsLongPoll();
            call.beforeSending(() -> remove(kind, call));
        }
    }

    private synchronized @Nullable Problem add(Kind kind, PendingAnswer call) {
        if (stopping) {
            return STOPPING;
        } else if (callsOf(kind).size() >= maxOfEachKind) {
            return FULL;
        }
        callsOf(kind).add(call);
        return null;
    }

    private synchronized void remove(Kind kind, PendingAnswer call) {
        callsOf(kind).remove(call);
    }

    private Set<PendingAnswer> callsOf(Kind kind) {
        return waiting.computeIfAbsent(kind, first -> new HashSet<>());
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        List<PendingAnswer> calls = new ArrayList<>();
        synchronized (this) {
            stopping = true;
            waiting.values().forEach(calls::addAll);
        }
        calls.forEach(call -> call.cancel(STOPPING));
    }
}
