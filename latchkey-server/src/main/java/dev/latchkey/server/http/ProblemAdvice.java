package dev.latchkey.server.http;

import dev.latchkey.LatchkeyException;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.OverloadedException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.cli.SaleLostException;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.CursorGoneException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.NoSuchSkuException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleSuspendedException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.HttpMediaTypeNotSupportedException;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.bind.ServletRequestBindingException;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.servlet.NoHandlerFoundException;

/** Turns whatever a call throws into a problem. */
@ControllerAdvice
final class ProblemAdvice {
    private static final Logger LOG = LoggerFactory.getLogger(ProblemAdvice.class);

    /** Exceptions whose own message says what to do. The first that fits counts. */
    private static final List<Map.Entry<Class<? extends Exception>, Code>> EXPLAINED = List.of(
            Map.entry(IllegalArgumentException.class, Code.INVALID_REQUEST),
            Map.entry(ServletRequestBindingException.class, Code.INVALID_REQUEST),
            Map.entry(NoSuchSaleException.class, Code.NO_SUCH_SALE),
            Map.entry(NoSuchSkuException.class, Code.NO_SUCH_SKU),
            Map.entry(CursorGoneException.class, Code.CURSOR_GONE),
            Map.entry(SaleConflictException.class, Code.SALE_CONFLICT),
            Map.entry(SaleLostException.class, Code.SALE_LOST),
            Map.entry(SaleSuspendedException.class, Code.SALE_SUSPENDED),
            Map.entry(LeaseLostException.class, Code.LEASE_LOST),
            Map.entry(OutcomeUnknownException.class, Code.OUTCOME_UNKNOWN),
            Map.entry(OverloadedException.class, Code.OVERLOADED),
            Map.entry(RedisUnavailableException.class, Code.REDIS_UNAVAILABLE),
            Map.entry(DatabaseException.class, Code.LEDGER_UNAVAILABLE),
            Map.entry(LatchkeyException.class, Code.REDIS_REFUSED));

    @ExceptionHandler
    void raised(Problem.Raised failure, HttpServletResponse response) throws IOException {
        failure.problem().send(response);
    }

    @ExceptionHandler
    void wrongMethod(HttpRequestMethodNotSupportedException failure, HttpServletResponse response) throws IOException {
        String allowed = String.valueOf(failure.getHeaders().getFirst(HttpHeaders.ALLOW));
        response.setHeader(HttpHeaders.ALLOW, allowed);
        Code.METHOD_NOT_ALLOWED
                .because("This path takes " + allowed + ", not " + failure.getMethod() + ".")
                .send(response);
    }

    @ExceptionHandler
    void other(Exception failure, HttpServletResponse response) throws IOException {
        response.resetBuffer();
        describe(failure).send(response);
    }

    /** Does the same for a future that has failed, and tells the metrics as Spring would. */
    static void send(Exception failure, HttpServletRequest request, HttpServletResponse response) throws IOException {
        Problem problem = failure instanceof Problem.Raised raised ? raised.problem() : describe(failure);
        if (problem.status() >= HttpServletResponse.SC_INTERNAL_SERVER_ERROR) {
            ServerHttpObservationFilter.recordHandledException(request, failure);
        }
        problem.send(response);
    }

    private static Problem describe(Exception failure) {
        for (Map.Entry<Class<? extends Exception>, Code> known : EXPLAINED) {
            if (known.getKey().isInstance(failure)) {
                return known.getValue().because(ErrorReporter.messageOf(failure));
            }
        }
        if (failure instanceof NoHandlerFoundException) {
            return Code.NO_SUCH_PATH.because(
                    "Nothing is at this path; /v1/openapi.json lists the calls. Write a slash in a name as %2F.");
        } else if (failure instanceof HttpMediaTypeNotSupportedException) {
            return Code.NOT_JSON.because("Send JSON, with the header 'Content-Type: application/json'.");
        } else if (failure instanceof HttpMediaTypeNotAcceptableException) {
            return Code.NOT_ACCEPTABLE.because("The Accept header rules out this call's answer. Leave it out.");
        } else if (failure instanceof HttpMessageNotReadableException) {
            return Code.INVALID_REQUEST.because("The body is missing. Send one JSON object.");
        } else if (failure instanceof InvalidParameterException) {
            return Code.INVALID_REQUEST.because(
                    "The query is malformed, or has over 1,000 values. Percent-encode them as UTF-8.");
        } else if (failure instanceof MethodArgumentTypeMismatchException mismatch) {
            return Code.INVALID_REQUEST.because("'" + mismatch.getName() + "' must be a small whole number.");
        }
        LOG.error("A call failed unexpectedly.", failure);
        return Code.INTERNAL_ERROR.because("The service failed; its log has the cause. The call is safe to repeat.");
    }
}
