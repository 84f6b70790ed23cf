package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * A lock as it looks from outside.
 *
 * @param votes the owner that each server names
 * @param majority how many of them make a holder
 * @param expiresAtMicros the earliest time at which a key can expire; empty if none ever does
 */
record Hold(Set<String> votes, int majority, Optional<Long> expiresAtMicros) {
    private static final String LOOK =
            RedisScript.of(new ClassPathResource("hold.lua", Hold.class)).getScriptAsString();
    private static final long NO_EXPIRY = -1;

    /** Runs a script on one key, and returns its reply, which is empty for nil. */
    interface Server {
        String eval(String script, String key);
    }

    /** Returns nothing unless a majority of the servers have the product's lock. */
    static Optional<Hold> on(List<Server> servers, Product product) {
        long askedAtMicros = Step.nowMicros();
        Set<String> votes = new HashSet<>();
        List<Long> expiries = new ArrayList<>();
        for (int index = 0; index < servers.size(); index++) {
            String seen = servers.get(index).eval(LOOK, product.lockKey());
            if (!seen.isEmpty()) {
                int space = seen.indexOf(' ');
                long ttlMillis = Long.parseLong(seen.substring(0, space));
                votes.add(index + ":" + seen.substring(space + 1));
                if (ttlMillis != NO_EXPIRY) {
                    expiries.add(askedAtMicros + TimeUnit.MILLISECONDS.toMicros(ttlMillis));
                }
            }
        }
        int majority = servers.size() / 2 + 1;
        return Optional.of(new Hold(votes, majority, expiries.stream().min(Long::compare)))
                .filter(hold -> votes.size() >= majority);
    }

    /** Returns whether enough servers still name the same owner. */
    boolean lastsIn(Hold later) {
        return votes.stream().filter(later.votes::contains).count() >= majority;
    }

    boolean isForever() {
        return expiresAtMicros.isEmpty();
    }

    boolean cannotHaveExpired() {
        return expiresAtMicros.map(at -> Step.nowMicros() < at).orElse(true);
    }
}
