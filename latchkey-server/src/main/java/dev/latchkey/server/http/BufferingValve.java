package dev.latchkey.server.http;

import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.springframework.http.HttpHeaders;

/** Puts every request through a {@link BufferedExchange}, ahead of all filters. */
final class BufferingValve extends ValveBase {
    private final Tokens tokens;

    BufferingValve(Tokens tokens) {
        super(true);
        this.tokens = tokens;
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        new BufferedExchange(request, response, tokens.roleOf(request.getHeader(HttpHeaders.AUTHORIZATION)), getNext())
                .start();
    }
}
