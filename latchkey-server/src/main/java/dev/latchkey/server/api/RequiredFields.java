package dev.latchkey.server.api;

import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.core.util.Json;
import io.swagger.v3.core.util.RefUtils;
import io.swagger.v3.oas.models.media.Schema;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Describes each component of a record as required, unless it is an optional or {@link Nullable}, and so may be left out. */
final class RequiredFields implements ModelConverter {
    private static final Set<Class<?>> OPTIONALS =
            Set.of(Optional.class, OptionalInt.class, OptionalLong.class, OptionalDouble.class);

    @Override
    public @Nullable Schema<?> resolve(
            AnnotatedType type, ModelConverterContext context, Iterator<ModelConverter> chain) {
        Schema<?> schema = chain.hasNext() ? chain.next().resolve(type, context, chain) : null;
        Class<?> described = Json.mapper().constructType(type.getType()).getRawClass();
        if (schema != null && described.isRecord()) {
            Schema<?> model = schema.get$ref() == null
                    ? schema
                    : context.getDefinedModels()
                            .get(RefUtils.extractSimpleName(schema.get$ref()).getLeft());
            if (model != null) {
                model.setRequired(Arrays.stream(described.getRecordComponents())
                        .filter(RequiredFields::isAlwaysThere)
                        .map(RecordComponent::getName)
                        .toList());
            }
        }
        return schema;
    }

    private static boolean isAlwaysThere(RecordComponent field) {
        return !OPTIONALS.contains(field.getType()) && !field.getAnnotatedType().isAnnotationPresent(Nullable.class);
    }
}
