package dev.latchkey.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.CharacterCodingException;

/**
 * Keeps a semicolon in a path as text. Many clients do not encode it, and Spring would drop what follows: the orders
 * {@code a;1} and {@code a;2} would be one.
 */
final class SemicolonFilter extends HttpFilter {
    private static final long serialVersionUID = 1L;

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String path = request.getRequestURI();
        if (!path.contains(";")) {
            chain.doFilter(request, response);
        } else if (isEncodedText(path)) {
            chain.doFilter(withPath(request, path.replace(";", "%3B")), response);
        } else {
            response.sendError(HttpServletResponse.SC_BAD_REQUEST);
        }
    }

    /** Tomcat checks this only up to a semicolon, and Spring would turn all bad bytes into the same character. */
    private static boolean isEncodedText(String path) {
        try {
            UTF_8.newDecoder().decode(ISO_8859_1.encode(URLDecoder.decode(path, ISO_8859_1)));
            return true;
        } catch (CharacterCodingException | IllegalArgumentException e) {
            return false;
        }
    }

    private static HttpServletRequest withPath(HttpServletRequest request, String path) {
        return new HttpServletRequestWrapper(request) {
            @Override
            public String getRequestURI() {
                return path;
            }
        };
    }
}
