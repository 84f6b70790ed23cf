package dev.latchkey.spring.locked.selfcall;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MethodBodyTest {
    /** A wrong size for any instruction makes two paths meet with different stacks, or a stack run empty. */
    @ParameterizedTest
    @ValueSource(classes = {BigDecimal.class, Math.class, Arrays.class, ConcurrentHashMap.class})
    void everyMethodOfARealClassCanBeRun(Class<?> type) {
        var interpreter =
                new ThisTracer(Object.class, new ClassFiles(Object.class), method -> false, new ThisTracer.Shared());
        assertThat(MethodBody.allOf(type).values())
                .isNotEmpty()
                .allSatisfy(body ->
                        assertThat(body.run(List.of(), interpreter).objects()).isEmpty());
    }
}
