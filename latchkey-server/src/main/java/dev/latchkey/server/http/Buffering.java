package dev.latchkey.server.http;

import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.springframework.http.HttpHeaders;

/** Puts every request through an {@link Exchange}, ahead of all filters. */
final class Buffering extends ValveBase {
    private final Tokens tokens;

    Buffering(Tokens tokens) {
        super(true);
        this.tokens = tokens;
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        new Exchange(request, response, tokens.roleOf(request.getHeader(HttpHeaders.AUTHORIZATION)), getNext()).start();
    }
}
