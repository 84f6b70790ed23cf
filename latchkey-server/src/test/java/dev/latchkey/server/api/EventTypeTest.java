package dev.latchkey.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.stock.SaleEvent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EventTypeTest {
    @Test
    void eachKindOfEventHasTheTypeOfItsName() {
        assertThat(recordsOf(SaleEvent.class))
                .hasSameSizeAs(EventType.values())
                .allSatisfy(kind -> assertThat(EventType.of(kind).name().replace("_", ""))
                        .isEqualToIgnoringCase(kind.getSimpleName()));
    }

    @Test
    void theManualExplainsEachType() throws IOException {
        String page = Files.readString(Path.of("../docs/http-events.md"));

        assertThat(EventType.values()).allMatch(type -> page.contains("`" + type + "`"));
    }

    private static Stream<Class<?>> recordsOf(Class<?> type) {
        return type.isSealed()
                ? Stream.of(type.getPermittedSubclasses()).flatMap(EventTypeTest::recordsOf)
                : Stream.of(type);
    }
}
