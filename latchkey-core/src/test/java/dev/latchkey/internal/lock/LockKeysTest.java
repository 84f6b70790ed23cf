package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import java.util.BitSet;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class LockKeysTest {
    @Property(tries = 500, seed = "1")
    void sideKeysShareTheSlotWhateverBracesTheNameHas(
            @ForAll @Chars({'{', '}', 'a', ':', ' ', '库'}) @StringLength(min = 1, max = 8) String key) {
        assertSharesSlot(key);
    }

    @Test
    void everySlotHasATag() {
        BitSet reached = new BitSet();
        for (int i = 0; reached.cardinality() < SlotHash.SLOT_COUNT; i++) {
            int slot = SlotHash.getSlot("k" + i);
            if (!reached.get(slot)) {
                reached.set(slot);
                assertSharesSlot("k" + i);
            }
        }
    }

    @Test
    void namesStayAsReleased() {
        assertThat(new String(LockKeys.of("lock:x").tokenCounter(), UTF_8)).isEqualTo("latchkey:v1:{2Jo}:token");
        assertThat(new String(LockKeys.of("lock:x").queue(), UTF_8)).isEqualTo("latchkey:v1:{2Jo}:queue:lock:x");
    }

    private static void assertSharesSlot(String key) {
        LockKeys lock = LockKeys.of(key);
        assertThat(Stream.of(lock.queue(), lock.deadlines(), lock.tokenCounter())
                        .map(SlotHash::getSlot))
                .containsOnly(SlotHash.getSlot(key.getBytes(UTF_8)));
    }
}
