package dev.latchkey.spring.connect;

import static dev.latchkey.spring.StarterFixture.BOOT_3;
import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.threeShards;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.spring.CapturesOutput;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import io.lettuce.core.resource.Transports;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.Lifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Latchkey reaches what the application's connection factory reaches. The properties name database 0, as a decoy. */
class ConnectionFactoryTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    private static final String PASSWORD = "s3cr3t";
    private static final int DATABASE = 3;
    private static final String BOOT = BOOT_3
            ? "org.springframework.boot.autoconfigure.data.redis."
            : "org.springframework.boot.data.redis.autoconfigure.";

    @BeforeAll
    static void addUser() {
        addUser(redis, "shop", PASSWORD);
    }

    private static void addUser(LocalRedis server, String user, String password) {
        server.call("ACL", "SETUSER", user, "reset", "on", ">" + password, "~*", "&*", "+@all");
    }

    private static <C extends RedisConfiguration.WithAuthentication> C signedIn(C configuration) {
        configuration.setUsername("shop");
        configuration.setPassword(PASSWORD);
        return configuration;
    }

    private static RedisStandaloneConfiguration standalone() {
        RedisStandaloneConfiguration configuration = new RedisStandaloneConfiguration("127.0.0.1", redis.port());
        configuration.setDatabase(DATABASE);
        return signedIn(configuration);
    }

    private static AutoConfigurations dataRedis() {
        String name = BOOT + (BOOT_3 ? "RedisAutoConfiguration" : "DataRedisAutoConfiguration");
        return AutoConfigurations.of(ClassUtils.resolveClassName(name, null));
    }

    private static ApplicationContextRunner unaddressed() {
        return starter().withConfiguration(dataRedis());
    }

    private static ApplicationContextRunner shop() {
        return unaddressed().withPropertyValues(addressOf(redis.port()));
    }

    private static ApplicationContextRunner shop(Supplier<RedisConnectionFactory> factory) {
        return shop().withBean("own", RedisConnectionFactory.class, factory);
    }

    /** A hand-written lock on the application's template and Latchkey's must exclude each other. */
    private static void assertSameRedis(ApplicationContext context) throws InterruptedException {
        String name = UUID.randomUUID().toString();
        StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
        DistributedLock lock = context.getBean(Latchkey.class).lock(name);
        assertThat(template.opsForValue().setIfAbsent("lock:" + name, "old", PATIENCE))
                .isTrue();
        assertThat(lock.tryAcquire()).isEmpty();
        template.delete("lock:" + name);
        try (Lease lease = lock.acquire(PATIENCE)) {
            assertThat(template.opsForValue().setIfAbsent("lock:" + name, "old", PATIENCE))
                    .isFalse();
        }
    }

    /**
     * Only Latchkey runs scripts here. Redis shows a client's last command, which a heartbeat may replace at any time.
     */
    private static void assertScriptsRunWith(ApplicationContext context, LocalRedis server, String property) {
        until(() -> {
            context.getBean(Latchkey.class).lock("a").acquire(PATIENCE).close();
            List<String> clients = server.call("CLIENT", "LIST")
                    .lines()
                    .filter(client -> client.contains("cmd=eval"))
                    .toList();
            assertThat(clients).allMatch(client -> client.contains(property));
            return !clients.isEmpty();
        });
    }

    private static void assertRefused(ApplicationContextRunner application, String reason) {
        application.run(context -> assertThat(context)
                .getFailure()
                .hasMessageContainingAll(reason, "latchkey.url")
                .hasMessageNotContaining(PASSWORD));
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void aStandaloneConfigurationBeanGoesBeforeTheProperties(String client) {
        shop().withPropertyValues("spring.data.redis.client-type=" + client)
                .withBean(RedisStandaloneConfiguration.class, ConnectionFactoryTest::standalone)
                .run(context -> {
                    assertSameRedis(context);
                    assertScriptsRunWith(context, redis, "user=shop");
                });
    }

    @Test
    @Tag("full")
    void aSentinelConfigurationBeanIsFollowedWithBothPasswords() {
        try (LocalSentinels group =
                LocalSentinels.builder().failureTimeout(Duration.ofSeconds(20)).start()) {
            LocalRedis sentinel = group.sentinels().get(0);
            addUser(group.primary(), "shop", PASSWORD);
            RedisSentinelConfiguration configuration = signedIn(new RedisSentinelConfiguration()
                    .master(LocalSentinels.NAME)
                    .sentinel("127.0.0.1", sentinel.port()));
            configuration.setDatabase(DATABASE);
            configuration.setSentinelPassword("other");
            for (String client : List.of("lettuce", "jedis")) {
                sentinel.call("ACL", "SETUSER", client, "on", ">other", "&*", "+@all");
                configuration.setSentinelUsername(client);
                shop().withPropertyValues("spring.data.redis.client-type=" + client)
                        .withBean(RedisSentinelConfiguration.class, () -> configuration)
                        .run(context -> {
                            assertSameRedis(context);
                            assertScriptsRunWith(context, group.primary(), "user=shop");
                            context.getBean("redisConnectionFactory", Lifecycle.class)
                                    .stop();
                            until(() -> sentinel.call("CLIENT", "LIST").contains("user=" + client));
                        });
            }
        }
    }

    @Test
    @Tag("full")
    void aClusterConfigurationBeanIsFollowedThroughAnyOfItsNodes() {
        try (LocalCluster cluster = threeShards();
                FaultProxy dead = FaultProxy.to(redis.port())) {
            dead.refuse();
            cluster.servers().forEach(node -> addUser(node, "shop", PASSWORD));
            RedisClusterConfiguration configuration = signedIn(new RedisClusterConfiguration()
                    .clusterNode("127.0.0.1", dead.port())
                    .clusterNode("127.0.0.1", cluster.servers().get(0).port()));
            for (String client : List.of("lettuce", "jedis")) {
                shop().withPropertyValues("spring.data.redis.client-type=" + client)
                        .withBean(RedisClusterConfiguration.class, () -> configuration)
                        .run(context -> {
                            assertSameRedis(context);
                            assertScriptsRunWith(context, cluster.primaryOf("lock:a"), "user=shop");
                        });
            }
        }
    }

    static Stream<Named<Supplier<RedisConnectionFactory>>> readable() {
        return Stream.of(
                Named.of("Lettuce", () -> new LettuceConnectionFactory((RedisConfiguration) standalone())),
                Named.of("Jedis", () -> new JedisConnectionFactory(standalone())),
                Named.of("started late", () -> {
                    LettuceConnectionFactory factory = new LettuceConnectionFactory(standalone());
                    factory.setEarlyStartup(false);
                    return factory;
                }),
                Named.of("behind an aspect", () -> (RedisConnectionFactory)
                        new ProxyFactory(new LettuceConnectionFactory(standalone())).getProxy()));
    }

    @ParameterizedTest
    @MethodSource("readable")
    void theApplicationsOwnFactoryIsFollowedWhateverPropertiesItReads(Supplier<RedisConnectionFactory> factory) {
        shop(factory).withPropertyValues("spring.redis.database=3").run(context -> {
            assertSameRedis(context);
            assertScriptsRunWith(context, redis, "user=shop");
        });
    }

    /** Works out the address, and never connects to it. */
    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    @CapturesOutput
    void bootsOwnFactoryOnLocalhostGetsAWarningOrWithOldNamesARefusal(String client, CapturedOutput log) {
        ApplicationContextRunner unset = new ApplicationContextRunner()
                .withConfiguration(dataRedis())
                .withPropertyValues("spring.data.redis.client-type=" + client);
        unset.run(ConnectionFactoryTest::locate);
        assertThat(log).contains("No Redis is configured");
        unset.withPropertyValues("spring.redis.database=3")
                .run(context -> assertThatThrownBy(() -> locate(context)).hasMessageContaining("Rename"));
    }

    private static void locate(ConfigurableApplicationContext context) {
        new RedisLocator(context.getBeanFactory(), context.getEnvironment(), false).locate();
    }

    static class Reactive {
        @Bean
        @Primary
        ReactiveRedisConnectionFactory reactive() {
            return new LettuceConnectionFactory(standalone());
        }
    }

    @Test
    void aFactoryThatIsDeclaredAsReactiveCounts() {
        shop().withUserConfiguration(Reactive.class)
                .run(context -> assertScriptsRunWith(context, redis, " db=" + DATABASE));
    }

    /** The client may still need the factory's credentials provider while it closes. */
    @Test
    void theClientIsClosedBeforeTheFactory() {
        shop().run(context -> assertThat(context.getBeanFactory().getDependentBeans("redisConnectionFactory"))
                .contains(context.getBeanNamesForType(Latchkey.class)));
    }

    @Test
    void ofSeveralFactoriesOneMustBePrimary() {
        ApplicationContextRunner two = shop(() -> new LettuceConnectionFactory("127.0.0.1", redis.port()));
        Supplier<RedisConnectionFactory> other = () -> new LettuceConnectionFactory(standalone());
        assertRefused(two.withBean("other", RedisConnectionFactory.class, other), "@Primary");
        two.withBean("other", RedisConnectionFactory.class, other, bean -> bean.setPrimary(true))
                .run(ConnectionFactoryTest::assertSameRedis);
    }

    @Test
    void besideAQuorumAConfigurationBeanAsksForALatchkeyBean() {
        try (LocalServers servers = LocalServers.start(3)) {
            unaddressed()
                    .withPropertyValues(
                            "latchkey.quorum.urls=" + String.join(",", servers.urls()),
                            "latchkey.quorum.restart-guard=false")
                    .withBean(RedisStandaloneConfiguration.class, ConnectionFactoryTest::standalone)
                    .run(ConnectionFactoryTest::assertSameRedis);
        }
    }

    @Test
    void aConfigurationBeanWithoutAFactoryIsRefused() {
        assertRefused(
                starter()
                        .withPropertyValues(addressOf(redis.port()))
                        .withBean(RedisStandaloneConfiguration.class, ConnectionFactoryTest::standalone),
                "no RedisConnectionFactory");
    }

    static Stream<Named<Supplier<RedisConnectionFactory>>> unreadable() {
        return Stream.of(
                Named.of("a subclass", () -> new LettuceConnectionFactory(standalone()) {}),
                Named.of("static master and replicas", () -> {
                    var nodes = signedIn(new RedisStaticMasterReplicaConfiguration("127.0.0.1", redis.port()));
                    nodes.setDatabase(DATABASE);
                    return new LettuceConnectionFactory(nodes);
                }),
                Named.of(
                        "Jedis with a customizer",
                        () -> new JedisConnectionFactory(
                                new RedisStandaloneConfiguration("127.0.0.1", redis.port()),
                                JedisClientConfiguration.builder()
                                        .customize(client -> client.database(DATABASE))
                                        .build())));
    }

    @ParameterizedTest
    @MethodSource("unreadable")
    void aFactoryThatCannotBeReadMustProveToMatchTheProperties(Supplier<RedisConnectionFactory> factory) {
        assertRefused(shop(factory), "could not confirm");
        shop(factory)
                .withPropertyValues("spring.data.redis.database=" + DATABASE)
                .run(context -> {
                    assertSameRedis(context);
                    assertThat(context.getBean(StringRedisTemplate.class).keys("*probe*"))
                            .isEmpty();
                });
    }

    @Test
    void aFactoryThatCanBeNeitherReadNorProbedNeedsLatchkeysUrl() {
        Supplier<RedisConnectionFactory> factory = () -> new LettuceConnectionFactory(standalone()) {};
        ApplicationContextRunner unnamed = unaddressed().withBean(RedisConnectionFactory.class, factory);
        assertRefused(unnamed, "nothing else names a server");
        assertRefused(shop(factory).withPropertyValues("latchkey.connect-lazily=true"), "connect-lazily");
        assertRefused(
                shop(factory).withPropertyValues("spring.data.redis.username=shop", "spring.data.redis.password=wrong"),
                "could not confirm");
        unnamed.withPropertyValues("latchkey.url=" + redis.url() + "/" + DATABASE)
                .run(ConnectionFactoryTest::assertSameRedis);
    }

    @Test
    void aSocketFactoryOfJedisNeedsABundle() {
        JedisClientConfiguration client = JedisClientConfiguration.builder()
                .useSsl()
                .sslSocketFactory((SSLSocketFactory) SSLSocketFactory.getDefault())
                .build();
        assertRefused(shop(() -> new JedisConnectionFactory(standalone(), client)), "spring.data.redis.ssl.bundle");
    }

    /** Connecting would need Netty's native transport. */
    @Test
    void aUnixSocketIsKept() {
        RedisSocketConfiguration socket = new RedisSocketConfiguration("/shop/redis.sock");
        socket.setDatabase(DATABASE);
        assertThat(LettuceFactoryReader.read(new LettuceConnectionFactory(socket))
                        .orElseThrow()
                        .addresses())
                .singleElement()
                .returns("/shop/redis.sock", RedisURI::getSocket)
                .returns(DATABASE, RedisURI::getDatabase);
    }

    @Test
    @CapturesOutput
    void customizersSupplyRotatingCredentialsAndOptions(CapturedOutput log) {
        AtomicReference<String> token = new AtomicReference<>(PASSWORD + "-1");
        addUser(redis, "cloud", token.get());
        RedisCredentialsProviderFactory tokens = new RedisCredentialsProviderFactory() {
            @Override
            public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration configuration) {
                return RedisCredentialsProvider.from(() -> RedisCredentials.just("cloud", token.get()));
            }
        };
        ApplicationContextRunner application = customized(
                shop(),
                "LettuceClientConfigurationBuilderCustomizer",
                (LettuceClientConfigurationBuilder client) -> client.redisCredentialsProviderFactory(tokens));
        customized(
                        application,
                        "LettuceClientOptionsBuilderCustomizer",
                        (ClientOptions.Builder options) -> options.protocolVersion(ProtocolVersion.RESP2))
                .run(context -> {
                    assertSameRedis(context);
                    assertScriptsRunWith(context, redis, "user=cloud");
                    assertScriptsRunWith(context, redis, "resp=2");

                    token.set(PASSWORD + "-2");
                    addUser(redis, "cloud", token.get());
                    redis.call("CLIENT", "KILL", "USER", "cloud");
                    until(() -> answers(context.getBean(Latchkey.class)));
                    assertSameRedis(context);
                    assertScriptsRunWith(context, redis, "user=cloud");
                });
        assertThat(log).doesNotContain(PASSWORD);
    }

    private static boolean answers(Latchkey latchkey) {
        try {
            latchkey.ping();
            return true;
        } catch (LatchkeyException e) {
            return false;
        }
    }

    @Test
    void addressesAreMappedAsTheApplicationsClientResourcesMapThem() {
        SocketAddressResolver tunnel = new SocketAddressResolver() {
            @Override
            public SocketAddress resolve(RedisURI address) {
                return new InetSocketAddress(InetAddress.getLoopbackAddress(), redis.port());
            }
        };
        try (LocalRedis unmapped = LocalRedis.start()) {
            customized(
                            shop().withPropertyValues(addressOf(unmapped.port())),
                            "ClientResourcesBuilderCustomizer",
                            (ClientResources.Builder resources) -> resources.socketAddressResolver(tunnel))
                    .run(ConnectionFactoryTest::assertSameRedis);
        }
    }

    @Test
    void locksGoOnWhileTheApplicationsEventLoopsAreBlockedAndAfterItsClientHasStopped() {
        shop(() -> new LettuceConnectionFactory(standalone())).run(context -> {
            LettuceConnectionFactory factory = context.getBean(LettuceConnectionFactory.class);
            Latchkey latchkey = context.getBean(Latchkey.class);
            assertSameRedis(context);
            CompletableFuture<Void> unblock = new CompletableFuture<>();
            try {
                factory.getRequiredNativeClient()
                        .getResources()
                        .eventLoopGroupProvider()
                        .allocate(Transports.eventLoopGroupClass())
                        .forEach(loop -> loop.execute(unblock::join));
                latchkey.lock("unblocked").acquire(PATIENCE).close();
            } finally {
                unblock.complete(null);
            }
            factory.stop();
            redis.call("CLIENT", "KILL", "USER", "shop");
            until(() -> answers(latchkey));
        });
    }

    /** Adds one of Boot's customizers, whose package depends on the generation. */
    @SuppressWarnings("unchecked")
    private static <B> ApplicationContextRunner customized(
            ApplicationContextRunner application, String kind, Consumer<B> customize) {
        Class<Object> type = (Class<Object>) ClassUtils.resolveClassName(BOOT + kind, null);
        Object customizer =
                Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> {
                    if (ReflectionUtils.isObjectMethod(method)) {
                        return method.invoke(customize, args);
                    }
                    customize.accept((B) args[0]);
                    return null;
                });
        return application.withBean(kind, type, () -> customizer);
    }
}
