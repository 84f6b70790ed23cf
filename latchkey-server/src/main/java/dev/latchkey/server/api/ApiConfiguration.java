package dev.latchkey.server.api;

import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Problem;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.TokenSource;
import dev.latchkey.stock.Outcome;
import io.swagger.v3.core.converter.ModelConverters;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import io.swagger.v3.oas.models.servers.Server;
import java.util.concurrent.CompletableFuture;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.ResolvableType;

/** Registers the controllers, and adds to the OpenAPI description what it cannot learn from their signatures. */
@Configuration(proxyBeanMethods = false)
@Import({
    SaleController.class,
    StockController.class,
    OrderController.class,
    LimitGroupController.class,
    EventController.class,
    HistoryController.class,
    LockController.class,
    RefusalCounter.class,
    OptionalLedger.class
})
public final class ApiConfiguration {
    private static final ResolvableType LATER_OUTCOME =
            ResolvableType.forClassWithGenerics(CompletableFuture.class, Outcome.class);

    ApiConfiguration() {}

    @Bean
    OpenAPI description() {
        SecurityScheme bearer =
                new SecurityScheme().type(SecurityScheme.Type.HTTP).scheme("bearer");
        return new OpenAPI()
                .info(new Info()
                        .title("Latchkey")
                        .version("1")
                        .description("Sales that cannot oversell. Every call is safe to repeat."))
                .addServersItem(new Server().url("/"))
                .components(new Components()
                        .addSecuritySchemes(schemeOf(Role.READER), bearer)
                        .addSecuritySchemes(schemeOf(Role.SHOP), bearer)
                        .addSecuritySchemes(schemeOf(Role.ADMIN), bearer));
    }

    @Bean
    OpenApiCustomizer problemSchema() {
        return api -> ModelConverters.getInstance(true).read(Problem.class).forEach(api.getComponents()::addSchemas);
    }

    @Bean
    RequiredFields requiredFields() {
        return new RequiredFields();
    }

    @Bean
    OperationCustomizer tokensAndProblems() {
        return (operation, handler) -> {
            OpenTo open = handler.getMethodAnnotation(OpenTo.class);
            for (Role role : open == null ? new Role[0] : open.value()) {
                operation.addSecurityItem(
                        role == Role.ANYONE
                                ? new SecurityRequirement()
                                : new SecurityRequirement().addList(schemeOf(role)));
            }
            operation.addSecurityItem(new SecurityRequirement().addList(schemeOf(Role.ADMIN)));
            ResolvableType answer = ResolvableType.forMethodReturnType(handler.getMethod());
            if (answer.resolve() == Outcome.class || LATER_OUTCOME.isAssignableFrom(answer)) {
                operation
                        .getResponses()
                        .addApiResponse("409", problem("Refused, and nothing changed. The code gives the reason."))
                        .addApiResponse("503", problem("The sale is suspended, or Redis refused. Nothing changed."))
                        .addApiResponse("504", problem("The outcome is unknown. Repeat the same call."));
            }
            if (handler.hasMethodAnnotation(EventController.ChecksCursor.class)) {
                operation
                        .getResponses()
                        .addApiResponse("410", problem("The sale does not have this event. Start again."));
            }
            operation
                    .getResponses()
                    .addApiResponse("429", problem("Overloaded, and nothing changed. Repeat after Retry-After."))
                    .addApiResponse("default", problem("Any other problem."));
            return operation;
        };
    }

    private static String schemeOf(Role role) {
        return TokenSource.kindOf(role) + "Token";
    }

    private static ApiResponse problem(String description) {
        MediaType body = new MediaType().schema(new Schema<>().$ref("Problem"));
        return new ApiResponse()
                .description(description)
                .content(new Content().addMediaType("application/problem+json", body));
    }
}
