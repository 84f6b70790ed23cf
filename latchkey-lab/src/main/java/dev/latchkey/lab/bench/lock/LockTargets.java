package dev.latchkey.lab.bench.lock;

import static dev.latchkey.lab.bench.Target.Measure.FAIRNESS;
import static dev.latchkey.lab.bench.Target.Measure.P99;
import static dev.latchkey.lab.bench.Target.Measure.RATE;
import static dev.latchkey.lab.bench.Target.Stage.GOAL;
import static dev.latchkey.lab.bench.Target.Stage.NOW;
import static dev.latchkey.lab.bench.lock.Contestant.JVM_LOCK;
import static dev.latchkey.lab.bench.lock.Contestant.LATCHKEY;
import static dev.latchkey.lab.bench.lock.Contestant.REDISSON;
import static dev.latchkey.lab.bench.lock.Contestant.REDISSON_FAIR;
import static dev.latchkey.lab.bench.lock.Contestant.SETNX;
import static dev.latchkey.lab.bench.lock.Contestant.SPRING_PUBSUB;
import static dev.latchkey.lab.bench.lock.Contestant.SPRING_SPIN;
import static dev.latchkey.lab.bench.lock.LockWorkload.ALONE;
import static dev.latchkey.lab.bench.lock.LockWorkload.EMPTY;
import static dev.latchkey.lab.bench.lock.LockWorkload.HOT;
import static dev.latchkey.lab.bench.lock.LockWorkload.OWN;
import static dev.latchkey.lab.bench.lock.LockWorkload.SPREAD;

import dev.latchkey.lab.bench.Target;
import java.util.List;
import java.util.stream.Stream;

/** The ratios that Latchkey's lock is held to. */
final class LockTargets {
    private static final Contestant[] PEERS = {REDISSON, REDISSON_FAIR, SPRING_SPIN, SPRING_PUBSUB, SETNX};

    static final List<Target> ALL = List.of(
            target(HOT, NOW, RATE, 5, REDISSON),
            target(HOT, NOW, P99, 10, REDISSON),
            target(HOT, GOAL, RATE, 0.95, JVM_LOCK),
            target(EMPTY, NOW, RATE, 25, REDISSON),
            target(EMPTY, GOAL, RATE, 100, REDISSON),
            target(ALONE, NOW, RATE, 1.2, REDISSON),
            target(ALONE, GOAL, RATE, 0.95, SETNX),
            target(OWN, NOW, RATE, 3, REDISSON),
            target(OWN, GOAL, RATE, 2, PEERS),
            target(SPREAD, NOW, RATE, 3, REDISSON),
            target(SPREAD, GOAL, RATE, 1, PEERS),
            target(SPREAD, GOAL, FAIRNESS, 0.95, REDISSON_FAIR));

    private LockTargets() {}

    private static Target target(
            LockWorkload workload, Target.Stage stage, Target.Measure measure, double atLeast, Contestant... rivals) {
        List<String> names = Stream.of(rivals).map(Contestant::toString).toList();
        return new Target(stage, workload.toString(), LATCHKEY.toString(), measure, names, atLeast);
    }
}
