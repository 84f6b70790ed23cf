package dev.latchkey.lab.jvm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ChildJvmTest {
    interface Api {
        List<Duration> twice(Duration time);

        void print(String line);

        void fail();

        CompletableFuture<Void> never();
    }

    static final class Child implements Api {
        public static void main(String[] arguments) {
            RpcServer.serve(Api.class, new Child());
        }

        @Override
        public List<Duration> twice(Duration time) {
            return List.of(time, time);
        }

        @Override
        public void print(String line) {
            System.err.println(line);
        }

        @Override
        public void fail() {
            throw new ArithmeticException("too many");
        }

        @Override
        public CompletableFuture<Void> never() {
            return new CompletableFuture<>();
        }
    }

    @Test
    void everyCallGetsItsResultOrItsErrorOrFailsWhenTheChildEnds() {
        List<String> printed = new CopyOnWriteArrayList<>();
        try (ChildJvm<Api> jvm =
                new ChildJvm<>("Child", List.of("-XX:TieredStopAtLevel=1"), Child.class, Api.class, printed::add)) {
            CompletableFuture<Void> unanswered = jvm.remote().never();

            assertThat(jvm.remote().twice(Duration.ofMillis(5))).containsOnly(Duration.ofMillis(5));
            assertThatThrownBy(jvm.remote()::fail).hasMessage("Child failed: java.lang.ArithmeticException: too many");
            jvm.remote().print("goodbye");
            assertThat(printed).endsWith("goodbye");
            assertThat(unanswered).isNotDone();

            jvm.close();

            assertThatThrownBy(() -> jvm.await(unanswered)).hasMessage("Child has ended. It last printed: goodbye");
            assertThatThrownBy(jvm.remote()::fail).hasMessageStartingWith("Child has ended.");
        }
    }
}
