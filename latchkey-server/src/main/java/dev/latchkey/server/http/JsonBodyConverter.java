package dev.latchkey.server.http;

import java.io.IOException;
import java.util.Collection;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpOutputMessage;
import org.springframework.http.MediaType;
import org.springframework.http.converter.AbstractHttpMessageConverter;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;

/**
 * Reads and writes the service's records with {@link StrictJson}, limits their size, and explains bad input. An answer
 * goes out with its length, and so in one write.
 */
public final class JsonBodyConverter extends AbstractHttpMessageConverter<Object> {
    /** Marks a body that lists SKUs in bulk, and so has the larger limit. */
    public interface Bulk {}

    JsonBodyConverter() {
        super(MediaType.APPLICATION_JSON);
    }

    @Override
    protected boolean supports(Class<?> type) {
        return type.isRecord();
    }

    @Override
    protected void writeInternal(Object value, HttpOutputMessage output) throws IOException {
        byte[] body = StrictJson.MAPPER.writeValueAsBytes(value);
        output.getHeaders().setContentLength(body.length);
        output.getBody().write(body);
    }

    @Override
    protected Object readInternal(Class<?> type, HttpInputMessage input) throws IOException {
        // Given the length, the stream does not allocate 8 KB for each small body.
        long length = input.getHeaders().getContentLength();
        byte[] body = input.getBody().readNBytes(length < 0 ? Integer.MAX_VALUE : Math.toIntExact(length));
        if (body.length
                > (Bulk.class.isAssignableFrom(type) ? BufferedRequest.MAX_BULK_BYTES : BufferedRequest.MAX_BYTES)) {
            throw BufferedRequest.TOO_LARGE.raise();
        }
        try {
            Object value = StrictJson.MAPPER.readValue(body, type);
            if (value == null) {
                throw new IllegalArgumentException("The body must be one JSON object.");
            }
            return value;
        } catch (JacksonException e) {
            throw new IllegalArgumentException(explain(e), e);
        }
    }

    private static String explain(JacksonException error) {
        String field = fieldOf(error);
        if (error instanceof UnrecognizedPropertyException unknown) {
            Collection<String> known = new TreeSet<>();
            unknown.getKnownPropertyIds().forEach(name -> known.add(name.toString()));
            return "'" + field + "' is not a field of this call. The fields there are " + String.join(", ", known)
                    + ".";
        } else if (!(error instanceof MismatchedInputException mismatch)) {
            return "The body is not valid JSON: " + error.getOriginalMessage();
        } else if (field.isEmpty()) {
            return "The body must be one JSON object.";
        } else if (error instanceof InvalidNullException) {
            return "'" + field + "' is required.";
        } else {
            return "'" + field + "' must be " + shapeOf(mismatch.getTargetType()) + ".";
        }
    }

    private static String fieldOf(JacksonException error) {
        StringBuilder field = new StringBuilder();
        for (JacksonException.Reference step : error.getPath()) {
            field.append(
                    step.getPropertyName() == null
                            ? "[" + step.getIndex() + "]"
                            : (field.isEmpty() ? "" : ".") + step.getPropertyName());
        }
        return field.toString();
    }

    private static String shapeOf(@Nullable Class<?> target) {
        Class<?> type = Objects.requireNonNullElse(target, Object.class);
        if (type == Long.class || type == long.class) {
            return "a whole number, with no quotes and no decimal point";
        } else if (type == Boolean.class) {
            return "true or false, with no quotes";
        } else if (type == String.class) {
            return "text in quotes";
        }
        return Collection.class.isAssignableFrom(type) ? "an array" : "an object";
    }
}
