package dev.latchkey.lab.bench.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.Round;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** One of the {@link ClientJvms}. Each line of its input is a verb, the key of a trial's counter, and an argument. */
public final class ClientJvm {
    static final String REPORT = "meter ";

    private ClientJvm() {}

    /** Takes the URL, the workload, and the pause of locks that poll. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        String url = arguments[0];
        LockWorkload workload = LockWorkload.valueOf(arguments[1]);
        Duration retry = Duration.parse(arguments[2]);
        Map<String, LockTrial> trials = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ", 3);
            String key = words[1];
            switch (words[0]) {
                case "connect" -> {
                    Contestant contestant = Contestant.valueOf(words[2]);
                    trials.put(
                            key,
                            new LockTrial(new RedisCounter(url, key), workload, 1, contestant.clients(url, retry)));
                    System.out.println("connected " + key);
                }
                case "run" -> {
                    LockTrial trial = requireNonNull(trials.get(key));
                    for (Meter meter : Round.meters(trial.workers(), Duration.parse(words[2]))) {
                        System.out.println(REPORT + meter.report());
                    }
                }
                default -> {
                    requireNonNull(trials.remove(key)).close();
                    System.out.println("closed " + key);
                }
            }
        }
    }
}
