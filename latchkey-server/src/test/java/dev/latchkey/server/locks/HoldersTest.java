package dev.latchkey.server.locks;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HoldersTest {
    @ParameterizedTest
    @CsvSource({
        "latchkey:5f0c:1:4711@web-1, 4711@web-1, 4711@web-1",
        "latchkey:5f0c:1:permit-4-4:4711@web-1, 4711@web-1, 4711@web-1",
        "latchkey:5f0c:1:reader:2:4711@web-1, 4711@web-1, reader:4711@web-1",
        "latchkey:5f0c:1:closed:4711@::1, 4711@::1, 4711@::1",
        "latchkey:d:7:detached-ab12-17-30000:815@api, 815@api (over HTTP), 815@api (over HTTP)",
        "another program (1:2@x), another program (1:2@x), another program (1:2@x)"
    })
    void anOwnerIdIsShownAsItsProcess(String id, String asHolder, String asWaiter) {
        assertThat(Holders.process(id)).isEqualTo(asHolder);
        assertThat(Holders.waiter(id)).isEqualTo(asWaiter);
    }
}
