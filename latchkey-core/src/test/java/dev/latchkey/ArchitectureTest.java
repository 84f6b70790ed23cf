package dev.latchkey;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import dev.latchkey.sql.SqlFence;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import org.junit.jupiter.api.Test;

/** Holds the rules of {@code docs/maintainers/architecture.md}. */
class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter().importPath("target/classes");

    private static final String[] LOCKS = {"dev.latchkey..lock..", "..internal.lease..", "..internal.waiting.."};
    private static final String[] STOCK = {"dev.latchkey..stock..", "..internal.ledger..", "dev.latchkey.sql.."};

    /** They sit beside the entry points, where users look for them, but form the lowest layer. */
    private static final DescribedPredicate<JavaClass> SHARED = resideInAPackage("dev.latchkey")
            .and(assignableTo(LatchkeyException.class).or(belongToAnyOf(Secrets.class)));

    /** They sit beside the values that they return, but form the highest layer. */
    private static final DescribedPredicate<JavaClass> SQL_ENTRY_POINTS =
            belongToAnyOf(SqlLedger.class, SqlSchema.class, SqlFence.class);

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(alwaysTrue(), SHARED)
                .ignoreDependency(SQL_ENTRY_POINTS, alwaysTrue())
                .check(CORE);
        classes()
                .that(SHARED)
                .should()
                .onlyDependOnClassesThat(SHARED.or(resideInAnyPackage("java..", "org.jspecify..")))
                .check(CORE);
        forbid(SQL_ENTRY_POINTS, "..internal..");
    }

    @Test
    void classesFormNoCycle() {
        SliceAssignment byTopLevelClass = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                return SliceIdentifier.of(type.getName().replaceFirst("\\$.*", ""));
            }

            @Override
            public String getDescription() {
                return "top-level classes";
            }
        };
        slices().assignedFrom(byTopLevelClass).should().beFreeOfCycles().check(CORE);
    }

    @Test
    void lettuceStaysInOnePackageApartFromTheBuildersSignatures() {
        DescribedPredicate<JavaClass> lettuce = resideInAPackage("io.lettuce..");
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.latchkey", "..internal.redis.lettuce")
                .should()
                .dependOnClassesThat(lettuce)
                .check(CORE);
        forbid(
                lettuce.and(DescribedPredicate.not(belongToAnyOf(
                        RedisClient.class,
                        RedisClusterClient.class,
                        RedisURI.class,
                        ClientOptions.class,
                        ClientResources.class))),
                "dev.latchkey");
        forbid(resideInAPackage("..internal.redis.lettuce"), "..internal.redis", "..connection", "..topology");
        forbid(resideInAPackage("..internal.redis.lettuce"), LOCKS);
        forbid(resideInAPackage("..internal.redis.lettuce"), STOCK);
    }

    @Test
    void locksAndStockDoNotKnowEachOtherAndTheRedisLayerKnowsNeither() {
        forbid(resideInAnyPackage(STOCK), LOCKS);
        forbid(resideInAnyPackage(LOCKS), "dev.latchkey..stock..", "..internal.redis..");
        forbid(resideInAnyPackage(STOCK), "..internal.redis..");
    }

    @Test
    void leasesAndWaitingServeAnyKindOfLock() {
        forbid(resideInAPackage("..internal.lock.."), "..internal.lease..", "..internal.waiting..");
    }

    @Test
    void theApiHasNoHiddenClasses() {
        classes()
                .that()
                .resideOutsideOfPackage("..internal..")
                .and()
                .areTopLevelClasses()
                .and()
                .doNotHaveSimpleName("package-info")
                .should()
                .bePublic()
                .check(CORE);
    }

    private static void forbid(DescribedPredicate<JavaClass> used, String... users) {
        noClasses()
                .that()
                .resideInAnyPackage(users)
                .should()
                .dependOnClassesThat(used)
                .check(CORE);
    }
}
