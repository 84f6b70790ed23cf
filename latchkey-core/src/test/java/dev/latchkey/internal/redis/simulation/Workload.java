package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.redis.simulation.CheckedRequest.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;

/** The callers: a real {@link Batcher} for each kind of request, with a lane for each slot. */
final class Workload {
    /** The model runs no Lua, so any script will do. */
    private static final Script SCRIPT = Script.beside(Redis.class, "ping.lua");

    private final World world;
    private final CheckedRequest.Context context;
    private final Map<Kind, Batcher<Lane>> batchers = new EnumMap<>(Kind.class);
    private final Map<String, Queue<CheckedRequest>> unsentByLane = new HashMap<>();
    private final List<CheckedRequest> requests = new ArrayList<>();
    private boolean stopped;

    Workload(CheckedRequest.Context context, List<ScriptRunner> runners) {
        this.world = context.deployment().world;
        this.context = context;
        for (Kind kind : Kind.values()) {
            ScriptRunner runner = runners.get(batchers.size() % runners.size());
            int maxWeight = 1 + world.below(6);
            batchers.put(
                    kind,
                    new Batcher<>(
                            runner, lane -> emptyCall(kind, lane), maxWeight, world.oneIn(2), (lane, size) -> {}));
        }
    }

    private static Call emptyCall(Kind kind, Lane lane) {
        Call call = new Call(SCRIPT, lane.slot());
        return switch (kind) {
            case PLAIN -> call;
            case ACKNOWLEDGED -> call.acknowledged();
            case ACKNOWLEDGED_AS_WRITTEN -> call.acknowledgedAsWritten();
            case AFTER_GRACE -> call.afterGrace().acknowledged();
        };
    }

    /** Sends a few requests down one lane, in each of the ways that the library's callers do. */
    void burst() {
        Kind kind = world.pick(List.of(Kind.values()));
        int slot = world.below(Deployment.SLOTS);
        Batcher<Lane> batcher = batchers.get(kind);
        world.note("from request " + requests.size() + ": " + kind + " in slot " + slot);
        for (int left = world.below(world.oneIn(3) ? 8 : 2); left >= 0; left--) {
            String flaw = world.oneIn(25) ? world.pick(List.of("!", "?")) : "";
            boolean hasSequel = world.oneIn(5);
            add(kind, slot, flaw, answered -> {
                if (hasSequel && !stopped) {
                    add(kind, slot, "", sequel -> {}); // The batcher flushes the lane after its receivers have run.
                }
            });
            if (world.oneIn(3)) {
                batcher.flush(lane(slot));
            }
        }
        if (world.oneIn(4)) {
            batcher.flushSoon();
        } else {
            batcher.flush(lane(slot));
        }
    }

    /** Sends a request again and again until it is done, and then runs the task. */
    void insist(Kind kind, int slot, Runnable onDone) {
        add(kind, slot, "", answered -> {
            if (answered.isDone()) {
                onDone.run();
            } else if (!stopped) {
                world.after(millis(100), () -> insist(kind, slot, onDone));
            }
        });
        batchers.get(kind).flush(lane(slot));
    }

    private void add(Kind kind, int slot, String flaw, Consumer<CheckedRequest> onAnswer) {
        Queue<CheckedRequest> unsent = unsentByLane.computeIfAbsent(kind + " " + slot, unused -> new ArrayDeque<>());
        CheckedRequest request = new CheckedRequest(context, requests.size(), kind, slot, flaw, unsent, onAnswer);
        requests.add(request);
        batchers.get(kind).add(lane(slot), request);
    }

    private static Lane lane(int slot) {
        return new Lane(slot, "", false);
    }

    /** From now on, answers lead to no further requests. */
    void stop() {
        stopped = true;
    }

    List<CheckedRequest> requests() {
        return requests;
    }

    boolean hasLanes() {
        return !batchers.values().stream().allMatch(batcher -> batcher.idle().isDone());
    }
}
