package dev.latchkey.spring.consumer;

/** What one {@code @SaleConsumer} says, before its placeholders are resolved. */
public record ConsumerAttributes(String sale, String group) {}
