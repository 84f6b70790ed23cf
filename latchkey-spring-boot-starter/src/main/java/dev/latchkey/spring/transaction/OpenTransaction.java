package dev.latchkey.spring.transaction;

import java.util.Optional;

/** A database transaction that has begun and not ended. Two are equal if they are the same transaction. */
public interface OpenTransaction {
    /** Names the database and the isolation level, if the transaction keeps reading from one snapshot. */
    Optional<String> snapshot();
}
