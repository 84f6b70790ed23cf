package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.SlotHash;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class SlotsTest {
    @Property(tries = 5_000, seed = "1")
    void agreesWithLettuceWhateverBracesTheKeyHas(
            @ForAll @Chars({'{', '}', 'a', 'z', ':', '库'}) @StringLength(max = 12) String key) {
        assertThat(Slots.of(key.getBytes(UTF_8))).isEqualTo(SlotHash.getSlot(key.getBytes(UTF_8)));
    }
}
