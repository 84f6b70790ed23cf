package dev.latchkey.server.serve;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/** Holds real answers to the service's OpenAPI description, and notes which optional fields they have left out. */
final class DescribedApi {
    private final JsonNode description;
    private final Set<String> optional = new TreeSet<>();
    private final Set<String> seenAbsent = new TreeSet<>();

    DescribedApi(Client client) {
        description = client.get("/v1/openapi.json").ok();
    }

    void check(Client.Answer answer) {
        String path = answer.response().uri().getRawPath();
        String method = answer.response().request().method().toLowerCase(Locale.ROOT);
        String pattern = description.get("paths").propertyNames().stream()
                .filter(each -> path.matches(each.replaceAll("\\{\\w+}", "[^/]+")))
                .findFirst()
                .orElseThrow();
        JsonNode responses = description.get("paths").get(pattern).get(method).get("responses");
        String status = Integer.toString(answer.status());
        JsonNode response = responses.path(answer.status() < 400 || responses.has(status) ? status : "default");
        check(answer.json(), response.path("content").findPath("schema"), method + " " + pattern);
    }

    /** Returns the fields that are described as optional, and that every answer so far has had. */
    Set<String> optionalButAlwaysThere() {
        Set<String> fields = new TreeSet<>(optional);
        fields.removeAll(seenAbsent);
        return fields;
    }

    JsonNode schema(String name) {
        return description.at("/components/schemas/" + name);
    }

    private void check(JsonNode value, JsonNode schema, String name) {
        if (schema.has("$ref")) {
            String ref = schema.get("$ref").asString();
            check(value, description.at(ref.substring(1)), ref.substring(ref.lastIndexOf('/') + 1));
            return;
        }
        JsonNode type = schema.path("type");
        assertThat(type.isArray() ? type.values() : List.of(type))
                .as(name)
                .map(JsonNode::asString)
                .contains(typeOf(value));
        if (schema.has("enum")) {
            assertThat(schema.get("enum").values()).as(name).contains(value);
        } else if (value.isArray()) {
            value.forEach(item -> check(item, schema.path("items"), name));
        } else if (schema.has("additionalProperties")) {
            value.forEach(item -> check(item, schema.get("additionalProperties"), name));
        } else if (value.isObject()) {
            checkFields(value, schema, name);
        }
    }

    private void checkFields(JsonNode value, JsonNode schema, String name) {
        Set<String> required = new TreeSet<>();
        schema.path("required").forEach(field -> required.add(field.asString()));
        JsonNode fields = schema.path("properties");
        assertThat(required).as(name).allMatch(value::has);
        value.properties()
                .forEach(field -> check(field.getValue(), fields.path(field.getKey()), name + "." + field.getKey()));
        for (String field : fields.propertyNames()) {
            if (!required.contains(field)) {
                (value.has(field) ? optional : seenAbsent).add(name + "." + field);
            }
        }
    }

    private static String typeOf(JsonNode value) {
        return value.isIntegralNumber() ? "integer" : value.getNodeType().name().toLowerCase(Locale.ROOT);
    }
}
