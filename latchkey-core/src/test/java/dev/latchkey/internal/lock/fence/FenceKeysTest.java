package dev.latchkey.internal.lock.fence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class FenceKeysTest {
    @Property(tries = 500, seed = "1")
    void theFenceSharesTheSlotWhateverBracesTheKeyHas(
            @ForAll @Chars({'{', '}', 'a', ':', ' ', '库'}) @StringLength(min = 1, max = 8) String key) {
        assertThat(SlotHash.getSlot(FenceKeys.of(key).fence())).isEqualTo(SlotHash.getSlot(key.getBytes(UTF_8)));
    }

    @Test
    void theNameStaysAsReleased() {
        assertThat(new String(FenceKeys.of("n").fence(), UTF_8)).isEqualTo("latchkey:v1:{0r5}:fence:n");
    }
}
