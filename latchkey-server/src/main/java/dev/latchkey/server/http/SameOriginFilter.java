package dev.latchkey.server.http;

import dev.latchkey.server.http.Problem.Code;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;

/**
 * Keeps other sites' pages from calling a service that has no token through the user's browser. It checks {@code Host}
 * against DNS rebinding, {@code Origin} against forms and scripts, and {@code Sec-Fetch-Site} against images and
 * frames, which send no origin.
 */
final class SameOriginFilter extends HttpFilter {
    private static final long serialVersionUID = 1L;
    private static final Pattern LOOPBACK =
            Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[(::1|0:0:0:0:0:0:0:1)]", Pattern.CASE_INSENSITIVE);

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!LOOPBACK.matcher(request.getServerName()).matches()) {
            Code.FOREIGN_SITE
                    .because("Without a token, the service answers only as localhost or 127.0.0.1."
                            + " To use another name, set LATCHKEY_ADMIN_TOKEN and LATCHKEY_ORDER_TOKEN.")
                    .send(response);
        } else if (fromAnotherSite(request)) {
            Code.FOREIGN_SITE
                    .because("A page from another site cannot call this service. Call it from your shop's server.")
                    .send(response);
        } else {
            chain.doFilter(request, response);
        }
    }

    private static boolean fromAnotherSite(HttpServletRequest request) {
        String origin = request.getHeader(HttpHeaders.ORIGIN);
        if (origin != null) {
            return !origin.equalsIgnoreCase("http://" + request.getHeader(HttpHeaders.HOST));
        }
        String site = request.getHeader("Sec-Fetch-Site");
        boolean linkToConsole = request.getRequestURI().equals("/");
        return site != null && !site.equals("same-origin") && !site.equals("none") && !linkToConsole;
    }
}
