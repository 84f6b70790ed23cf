package dev.latchkey.internal.redis.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A Lettuce connection, whose exceptions are translated by {@link LettuceErrors}. */
class LettuceConnection implements Connection {
    private final StatefulRedisConnection<byte[], byte[]> connection;

    LettuceConnection(StatefulRedisConnection<byte[], byte[]> connection) {
        this.connection = connection;
    }

    @Override
    public void send(Command command, CompletableFuture<List<Object>> reply) {
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        command.arguments().forEach(arguments::add);
        AsyncCommand<byte[], byte[], List<Object>> sent = new AsyncCommand<>(new io.lettuce.core.protocol.Command<>(
                CommandType.valueOf(command.name().name()), new BytesOutput(), arguments));
        LettuceErrors.forward(sent, reply);
        try {
            connection.dispatch(sent);
        } catch (RuntimeException e) {
            sent.completeExceptionally(e);
        }
    }

    @Override
    public CompletableFuture<?> ping() {
        return LettuceErrors.translated(() -> connection.async().ping());
    }

    @Override
    public String handshakeVersion() {
        return connection instanceof StatefulRedisConnectionImpl<?, ?> known
                ? Objects.toString(known.getConnectionState().getRedisVersion(), "")
                : "";
    }

    @Override
    public boolean isOpen() {
        return connection.isOpen();
    }

    @Override
    public void onDisconnect(Runnable task) {
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                task.run();
            }
        });
    }

    @Override
    public CompletableFuture<?> close() {
        return connection.closeAsync();
    }

    /** Gives simple strings as bytes too, where Lettuce's own output decodes them. */
    private static final class BytesOutput extends ArrayOutput<byte[], byte[]> {
        BytesOutput() {
            super(ByteArrayCodec.INSTANCE);
        }

        @Override
        public void setSingle(ByteBuffer bytes) {
            set(bytes);
        }
    }

    static final class Subscribing extends LettuceConnection implements Connection.PubSub {
        private final StatefulRedisPubSubConnection<byte[], byte[]> pubSub;

        Subscribing(StatefulRedisPubSubConnection<byte[], byte[]> pubSub) {
            super(pubSub);
            this.pubSub = pubSub;
        }

        @Override
        public CompletableFuture<?> subscribe(String channel, Consumer<String> listener) {
            pubSub.addListener(new RedisPubSubAdapter<byte[], byte[]>() {
                @Override
                public void message(byte[] from, byte[] message) {
                    listener.accept(new String(message, UTF_8));
                }
            });
            return LettuceErrors.translated(() -> pubSub.async().subscribe(channel.getBytes(UTF_8)));
        }
    }
}
