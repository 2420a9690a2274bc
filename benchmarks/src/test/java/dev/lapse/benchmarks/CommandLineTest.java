package dev.lapse.benchmarks;

import static dev.lapse.benchmarks.CommandResult.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import javax.imageio.ImageIO;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;

class CommandLineTest {
    /** LRU of 2 hits once and evicts three times; LRU of 3 hits three times. */
    private static final String TRACE = "a\nb\na\nc\nb\na\n";

    @TempDir
    Path folder;

    /** Lapse's rows without the two columns that are timed. */
    private static List<String> lapseRows(CommandResult result) {
        return result.rows().stream()
                .filter(row -> row.contains(" Lapse "))
                .map(row -> row.replaceAll("Lapse \\S+ \\S+ ", ""))
                .toList();
    }

    private CommandResult replay(String name, byte[] content) throws IOException {
        return run(
                "replay",
                Files.write(folder.resolve(name), content).toString(),
                "--sizes=2,3",
                "--threads=1",
                "--ttl=none");
    }

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {TRACE, "a\r\nb\r\na\r\nc\r\nb\r\na", "\na\n\nb\n \t\na \nc\n b\na\n\n", "\uFEFF" + TRACE})
    void traceGivesTheSameResultHoweverItWasSaved(String text) throws IOException {
        for (CommandResult result : List.of(replay("t.txt", text.getBytes(UTF_8)), replay("t.txt.gz", gzip(text)))) {
            assertThat(result.exit()).isZero();
            assertThat(lapseRows(result)).containsExactly("2 16.67% 3 0 0", "3 50.00% 0 0 0");
        }
    }

    @Test
    void entriesExpireOnTheSimulatedClock() throws IOException {
        Path file = Files.writeString(folder.resolve("t"), "a\n".repeat(6400));
        CommandResult result = run("replay", file.toString(), "--threads=1", "--ttl=10s", "--rate=64");
        assertThat(lapseRows(result)).containsExactly("1 99.84% 0 9 0");
    }

    @Test
    void chartCoversARangeOfSizesAndNeverReplacesTheTrace() throws IOException {
        Path trace = Files.writeString(folder.resolve("t"), "a\nb\nc\nd\n".repeat(5));
        Path chart = folder.resolve("chart.png");
        CommandResult result = run("replay", trace.toString(), "--threads=1", "--chart=" + chart);
        assertThat(result.out().replaceAll(" +", " ")).contains("1 Optimum 20.00%", "2 Optimum 40.00%", "2 Adaptive");
        assertThat(ImageIO.read(chart.toFile()).getWidth()).isPositive();
        run("replay", trace.toString(), "--chart=" + trace).assertRefused("overwrite the trace");
        assertThat(trace).content().startsWith("a");
    }

    @Test
    void chartIsAnSvgIfItsNameSaysSo() throws Exception {
        Path trace = Files.writeString(folder.resolve("t"), TRACE);
        Path chart = folder.resolve("hits.SVG");
        assertThat(run("replay", trace.toString(), "--chart=" + chart).exit()).isZero();
        DocumentBuilderFactory parsers = DocumentBuilderFactory.newDefaultNSInstance();
        parsers.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
        Element root = parsers.newDocumentBuilder().parse(chart.toFile()).getDocumentElement();
        assertThat(root.getNamespaceURI()).isEqualTo("http://www.w3.org/2000/svg");
        assertThat(root.getTextContent()).contains("Caffeine", "Maximum size");
    }

    @ParameterizedTest
    @CsvSource({"'1,500', 1 and 500", "1500, 1500", "'1.5k, 2K,3M', 1500 and 2000 and 3000000"})
    void sizesArePrintedFirst(String sizes, String printed) throws IOException {
        Path trace = Files.writeString(folder.resolve("t"), TRACE);
        assertThat(run("replay", trace.toString(), "--rounds=1", "--sizes=" + sizes)
                        .rows())
                .first()
                .isEqualTo("sizes: " + printed);
    }

    @Test
    void withWeightsTheSizesAreMaximumWeights() throws IOException {
        Path trace = Files.writeString(folder.resolve("t"), "key,bytes\na,4\nb,6\nhuge,50\na,4\nb,6\nhuge,50\n");
        CommandResult result = run(
                "replay",
                trace.toString(),
                "--key=key",
                "--weight=bytes",
                "--sizes=9,10,8GiB",
                "--threads=1",
                "--ttl=none");
        assertThat(lapseRows(result)).containsExactly("9 0.00% 3 0 0", "10 33.33% 0 0 0", "8,589,934,592 50.00% 0 0 0");
        assertThat(result.numbers("9 Caffeine").get(1)).as("evictions").isPositive();
        assertThat(result.rows())
                .startsWith("sizes, as maximum weights: 9 and 10 and 8589934592")
                .contains("10 Bound 33.33%");
        assertThat(run("replay", trace.toString(), "--key=1", "--weight=2").rows())
                .startsWith("sizes, as maximum weights: 3");
    }

    @Test
    void badFilesGetOneLine() throws IOException {
        run("replay", folder.resolve("missing").toString()).assertRefused("missing: no such file");
        run("replay", folder.toString()).assertRefused(folder.toString());
        replay("t", new byte[0]).assertRefused("holds no keys");
        replay("t", "\n \r\n".getBytes(UTF_8)).assertRefused("holds no keys");
        replay("t", new byte[100]).assertRefused("NUL");
    }

    @ParameterizedTest
    @CsvSource({
        "replay --threads=0, --threads",
        "replay --sizes=-5, --sizes",
        "replay --sizes=big, --sizes",
        "'replay --sizes=,', --sizes",
        "'replay --sizes=1,000', not between thousands",
        "replay --sizes=1.500, --sizes",
        "replay --sizes=2G, --sizes",
        "replay --sizes=64MiB, --weight",
        "'replay --sizes=3MB,10', --weight",
        "sizing --sizes=64MiB, --weight",
        "replay --chart=hits.pdf, .png or .svg",
        "replay --key=2, need a file",
        "replay keys.txt --key=2 --whole-line, --whole-line",
        "replay keys.txt --delimiter=nope, --delimiter",
        "replay keys.txt --encoding=nope, --encoding",
        "replay --ttl=5, --ttl",
        "replay --ttl=0s, --ttl",
        "replay --rate=0, --rate",
        "replay --rounds=0, --rounds",
        "replay --generate=nope, --generate",
        "replay keys.txt --generate=loop, not both",
        "replay --chart=no/such/folder.png, --chart",
        "replay --nope, --nope",
        "compare --workloads=nope, --workloads",
        "compare --threads=0, --threads",
        "compare --variants=large --workloads=churn, --variants",
        "compare --variants=strings --caches=cache2k, --caches",
        "compare --caches=guava --chart=a.png, --chart",
        "compare --chart=no/such/folder.png, --chart",
        "matrix --threads=0, --threads",
        "'matrix --threads=,', --threads",
        "matrix --rounds=0, --rounds",
        "matrix --cells=rea, update/hot-key",
        "'matrix --cells=read,mixed/jitter', mixed/jitter",
        "matrix --cells=(, not a regular expression",
        "'matrix --cells=,', --cells",
        "matrix --against=no-such.jar, --against",
        "matrix --against=., --against",
        "matrix --chart=no/such/folder.png, --chart",
        "footprint --entries=0, --entries",
        "allocation --calls=0, --calls",
        "count-cost --rounds=0, --rounds",
        "redis --server=no-such-program, --server",
        "nope, replay"
    })
    void senselessOptionsGetOneLine(String line, String named) {
        run(line.split(" ", -1)).assertRefused(named);
    }

    @Test
    void helpExplainsTheOptions() {
        CommandResult result = run("replay", "--help");
        assertThat(result.exit()).isZero();
        assertThat(result.out()).contains("--sizes", "5%", "60s:39");
    }
}
