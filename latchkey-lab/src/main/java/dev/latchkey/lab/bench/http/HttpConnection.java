package dev.latchkey.lab.bench.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.lab.bench.BenchmarkFailure;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.net.URI;
import java.util.concurrent.CompletableFuture;

/** One kept-alive HTTP connection, with one call at a time. Calls complete on the event loop. */
final class HttpConnection extends SimpleChannelInboundHandler<HttpObject> implements AutoCloseable {
    private final String host;
    private final Channel channel;
    private volatile CompletableFuture<Integer> call = new CompletableFuture<>();
    private int status;

    HttpConnection(EventLoopGroup loop, URI service) {
        host = service.getAuthority();
        channel = new Bootstrap()
                .group(loop)
                .channel(NioSocketChannel.class)
                .handler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel opened) {
                        opened.pipeline().addLast(new HttpClientCodec(), HttpConnection.this);
                    }
                })
                .connect(service.getHost(), service.getPort())
                .syncUninterruptibly()
                .channel();
    }

    /** Returns the status of the answer. */
    CompletableFuture<Integer> put(String path, String json) {
        FullHttpRequest request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1, HttpMethod.PUT, path, Unpooled.wrappedBuffer(json.getBytes(UTF_8)));
        request.headers()
                .set(HttpHeaderNames.HOST, host)
                .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, request.content().readableBytes());
        CompletableFuture<Integer> started = new CompletableFuture<>();
        call = started;
        var unused = channel.writeAndFlush(request, channel.voidPromise());
        if (!channel.isActive()) {
            fail("the service closed a connection");
        }
        return started;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (part instanceof HttpResponse response) {
            status = response.status().code();
        }
        if (part instanceof LastHttpContent) {
            call.complete(status);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail("the service closed a connection");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail("a connection failed with " + cause);
    }

    private void fail(String reason) {
        call.completeExceptionally(new BenchmarkFailure(reason));
    }

    @Override
    public void close() {
        channel.close().syncUninterruptibly();
    }
}
