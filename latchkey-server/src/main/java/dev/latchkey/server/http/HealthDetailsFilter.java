package dev.latchkey.server.http;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import org.springframework.http.HttpHeaders;

/**
 * Shows the details of health to operators only, since they name sales and servers. The actuator shows them to a request
 * that has a principal.
 */
final class HealthDetailsFilter extends HttpFilter {
    private static final long serialVersionUID = 1L;

    private final transient Tokens tokens;

    HealthDetailsFilter(Tokens tokens) {
        this.tokens = tokens;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        boolean operator = tokens.roleOf(request.getHeader(HttpHeaders.AUTHORIZATION)) == Role.ADMIN;
        chain.doFilter(operator ? new OperatorsRequest(request) : request, response);
    }

    private static final class OperatorsRequest extends HttpServletRequestWrapper {
        OperatorsRequest(HttpServletRequest request) {
            super(request);
        }

        @Override
        public Principal getUserPrincipal() {
            return Role.ADMIN::name;
        }
    }
}
