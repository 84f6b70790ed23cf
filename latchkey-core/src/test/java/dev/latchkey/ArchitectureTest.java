package dev.latchkey;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> location.contains("latchkey-core"))
            .importPackages("dev.latchkey");

    /** They sit beside the entry point, where users look for them, but form the lowest layer. */
    private static final DescribedPredicate<JavaClass> SHARED_EXCEPTIONS =
            resideInAPackage("dev.latchkey").and(assignableTo(LatchkeyException.class));

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(DescribedPredicate.alwaysTrue(), SHARED_EXCEPTIONS)
                .check(CORE);
        classes()
                .that(SHARED_EXCEPTIONS)
                .should()
                .onlyDependOnClassesThat(SHARED_EXCEPTIONS.or(resideInAnyPackage("java..", "org.jspecify..")))
                .check(CORE);
    }

    @Test
    void onlyTheRedisLayerTouchesLettuce() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.latchkey.internal.redis")
                .should()
                .dependOnClassesThat(resideInAPackage("io.lettuce..")
                        .and(DescribedPredicate.not(JavaClass.Predicates.belongToAnyOf(
                                RedisClient.class, RedisClusterClient.class, RedisURI.class))))
                .check(CORE);
    }

    @Test
    void lockAndStockDoNotKnowEachOther() {
        noClasses()
                .that()
                .resideInAPackage("..lock..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.latchkey..stock..")
                .check(CORE);
        noClasses()
                .that()
                .resideInAnyPackage("..stock..", "..redis..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.latchkey..lock..")
                .check(CORE);
    }
}
