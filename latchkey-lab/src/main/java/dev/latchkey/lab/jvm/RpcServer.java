package dev.latchkey.lab.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The child's end of a {@link ChildJvm}. Requests arrive on standard input and replies leave on standard output. */
public final class RpcServer {
    /** Tells a reply from whatever else the child prints. */
    static final String REPLY_PREFIX = "REPLY ";

    static final JsonMapper JSON = JsonMapper.shared();

    record Request(long id, String method, List<JsonNode> arguments) {}

    record Reply(long id, JsonNode result, @Nullable String error) {}

    private RpcServer() {}

    /** Runs the parent's calls on this thread, in the order they were made, until the parent closes the input. */
    public static <T> void serve(Class<T> api, T implementation) {
        // The parent reads both streams from one pipe. With one PrintStream, a log line cannot cut into a reply.
        System.setErr(System.out);
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .map(line -> JSON.readValue(line, Request.class))
                .forEach(request -> {
                    var unused = invoke(api, implementation, request)
                            .whenComplete((result, failure) -> reply(request, result, failure));
                });
    }

    private static <T> CompletableFuture<?> invoke(Class<T> api, T implementation, Request request) {
        Method method = Arrays.stream(api.getMethods())
                .filter(candidate -> candidate.getName().equals(request.method()))
                .findAny()
                .orElseThrow();
        Type[] types = method.getGenericParameterTypes();
        Object[] arguments = new Object[types.length];
        Arrays.setAll(arguments, i -> JSON.treeToValue(request.arguments().get(i), JSON.constructType(types[i])));
        method.setAccessible(true);
        try {
            Object result = method.invoke(implementation, arguments);
            return result instanceof CompletableFuture<?> later ? later : CompletableFuture.completedFuture(result);
        } catch (ReflectiveOperationException e) {
            return CompletableFuture.failedFuture(e.getCause() == null ? e : e.getCause());
        }
    }

    private static void reply(Request request, @Nullable Object result, @Nullable Throwable failure) {
        Reply reply = new Reply(request.id(), JSON.valueToTree(result), failure == null ? null : failure.toString());
        System.out.println(REPLY_PREFIX + JSON.writeValueAsString(reply));
    }
}
