package dev.lapse.engine;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Tagged;
import dev.lapse.TtlStore;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Holds the engine to the layers that its overview describes. */
class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.lapse");

    /** From the top down. */
    private static final List<String> LAYERS = List.of(
            "dev.lapse.engine",
            "dev.lapse.engine.load",
            "dev.lapse.engine.sizing",
            "dev.lapse.engine.store",
            "dev.lapse.engine.policy",
            "dev.lapse.engine.timer",
            "dev.lapse.engine.background",
            "dev.lapse.engine.base");

    @Test
    void everyClassOfTheEngineIsInALayer() {
        classes()
                .that()
                .resideInAPackage("dev.lapse.engine..")
                .should()
                .resideInAnyPackage(LAYERS.toArray(String[]::new))
                .check(CORE);
    }

    @Test
    void noLayerUsesALayerAboveIt() {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(LAYERS.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(LAYERS.subList(0, layer).toArray(String[]::new))
                    .check(CORE);
        }
    }

    @Test
    void onlyTheTopLayerKnowsThePublicCaches() {
        noClasses()
                .that()
                .resideInAPackage("dev.lapse.engine.*")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Cache.class, CacheBuilder.class, TtlStore.class, Tagged.class)
                .check(CORE);
    }

    /** The compiler then keeps every other package from locking a segment or changing an entry. */
    @Test
    void segmentsAndEntriesArePrivateToTheStore() {
        classes()
                .that()
                .haveNameMatching("dev\\.lapse\\.engine\\.store\\.(Segment.*|.*Entry|Capacity)")
                .should()
                .bePackagePrivate()
                .check(CORE);
    }
}
