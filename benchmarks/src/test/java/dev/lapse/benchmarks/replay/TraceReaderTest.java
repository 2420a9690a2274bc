package dev.lapse.benchmarks.replay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class TraceReaderTest {
    private static final String CSV = "time,key,bytes\n1,a,10\n2,b,20\n3,a,10\n";
    private static final String LOG = """
            192.0.2.1 - - [10/Oct/2026:13:55:36 -0700] "GET /a?q=1 HTTP/1.1" 200 10 "-" "Agent/1 (X; \\"Y\\", Z)"
            ::1 - Ann Lee [10/Oct/2026:13:55:37 -0700] "GET /b"c HTTP/1.1" 200 20
            192.0.2.1 - - [10/Oct/2026:13:55:38 -0700] "GET /a?q=1 HTTP/1.1" 200 10 "-" "Agent/1 (X; \\"Y\\", Z)" 0.1
            """;

    private final List<String> warnings = new ArrayList<>();

    @TempDir
    Path folder;

    private Trace read(Path file, String options) throws IOException {
        TraceOptions parsed = CommandLine.populateCommand(
                new TraceOptions(), options.isEmpty() ? new String[0] : options.split(" ", -1));
        try (Progress progress = new Progress(Duration.ofDays(1), status -> {})) {
            return TraceReader.read(file, parsed, progress, warnings::add);
        }
    }

    private Trace read(byte[] content, String options) throws IOException {
        return read(Files.write(folder.resolve("trace"), content), options);
    }

    private Trace read(String text, String options) throws IOException {
        return read(text.getBytes(UTF_8), options);
    }

    /** Compresses each part as a stream of its own. */
    private static byte[] compress(String compression, String... parts) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String part : parts) {
            try (OutputStream out = new CompressorStreamFactory().createCompressorOutputStream(compression, bytes)) {
                out.write(part.getBytes(UTF_8));
            }
        }
        return bytes.toByteArray();
    }

    static Stream<Arguments> tracesOfThreeRequests() {
        return Stream.of(
                arguments(CSV, "--key=key"),
                arguments(CSV, "--key=KEY"),
                arguments(CSV, "--key=2"),
                arguments(CSV.replace(',', ';'), "--key=key"),
                arguments(CSV.replace(',', '\t'), "--key=2"),
                arguments(CSV.replace(',', '|'), "--key=2"),
                arguments(CSV.replace(",", "   "), "--key=key"),
                arguments(CSV.replace(',', ':'), "--key=key --delimiter=:"),
                arguments(CSV.replace(",", " , ").replace("\n", "\r\n\r\n"), "--key=key"),
                arguments(CSV.replace('\n', '\r'), "--key=key"),
                arguments("# " + CSV, "--key=key"),
                arguments("Requests,,\n,,\n" + CSV, "--key=2"),
                arguments("sep=;\n" + CSV.replace(',', ';'), "--key=key"),
                arguments("#Version: 1.0\n#Fields: time key\n#Date: today\n1 a\n2 b\n3 a", "--key=key"),
                arguments("#a,1\n#b,2\n#a,3", "--key=1"),
                arguments("1,a\n2,b\n3,a", "--key=2"),
                arguments("1,5;a\n2,5;b\n3,5;a", "--key=2"),
                arguments("2026-01-01 10:00:01,a\n2026-01-01 10:00:02,b\n2026-01-01 10:00:03,a", "--key=2"),
                arguments("1,\"x;a\"\n2,\"x;b\"\n3,\"x;a\"", "--key=2"),
                arguments("1,\"a, \"\"b\"\"\nc\"\n2,\"a, \"\"b\"\"\nd\"\n3,\"a, \"\"b\"\"\nc\"", "--key=2"),
                arguments("[1 Jan] \"k a\" x\n[2 Jan] \"k b\"\n[3 Jan] \"k a\" y z", "--key=2"),
                arguments("user,page\nu,a\nv,b\nw,a", "--key=2 --header"),
                arguments("one,a\n2,b\n3,a", "--key=2 --no-header"),
                arguments("key\na\nb\na", "--key=key"),
                arguments("city\nNew York\nNew Delhi\nNew York", "--key=city"),
                arguments("time key\n1 x,a\n2 x,b\n3 x,a", "--key=key"),
                arguments("time key\n1 Jan a\n2 Jan b\n3 Jan a", "--key=3"),
                arguments("10:00:01,500 GET a\n10:00:02,600 GET b\n10:00:03,700 GET a", "--key=3"),
                arguments("1 a \"M (X; Y, Z)\"\n2 b \"M (X; Y, Z)\"\n3 a \"M (X; Y, Z)\"", "--key=2"),
                arguments("key\na\nb\na", "--header"),
                arguments(LOG, "--key=url"),
                arguments(LOG, "--key=path"),
                arguments(LOG, "--key=request"),
                arguments(LOG, "--key=5"),
                arguments(LOG, "--key=host"),
                arguments(LOG.replaceAll("(?m)^", "example.org:443 "), "--key=host"),
                arguments(LOG.replaceAll("(?m)^", "example.org "), "--key=host"),
                arguments(LOG.replaceAll("(?m)^", "example.org "), "--key=url"),
                arguments(LOG.replaceAll("(?m)^", "_ "), "--key=2"),
                arguments(LOG.replace("::1", "::1, 192.0.2.7"), "--key=url"),
                arguments(LOG.replace("192.0.2.1", "192.0.2.1:4711"), "--key=host"),
                arguments("a, b\nc, d\na, b", "--whole-line"),
                arguments("New York\nOslo\nNew York", ""),
                arguments("#a\nb\n#a", ""),
                arguments("x^a\n\"b\nx^a", ""));
    }

    @ParameterizedTest
    @MethodSource("tracesOfThreeRequests")
    void firstAndThirdRequestHaveTheSameKey(String text, String options) throws IOException {
        assertThat(read(text, options).requests).containsExactly(0, 1, 0);
    }

    static Stream<Arguments> badTraces() {
        return Stream.of(
                arguments(CSV, "", "--key NAME.*--whole-line.*1 \\(time\\) = '1', 2 \\(key\\) = 'a'"),
                arguments("1 a\n2 b", "", "seems to have columns.*1 = '1', 2 = 'a'"),
                arguments(CSV, "--weight=3", "--key NAME"),
                arguments(LOG, "", "access log.*5 \\(request\\).*url = '/a\\?q=1', path = '/a'"),
                arguments("{\"t\":1,\"key\":\"a\"}", "", "JSON"),
                arguments("[\n  {\n    \"key\": \"a\"\n  }\n]", "", "JSON.*jq"),
                arguments("[{\"key\":\"a\"},{\"key\":\"b\"}]", "--key=key", "JSON.*jq"),
                arguments("[\"a\", \"b\"]", "", "JSON.*jq"),
                arguments("{\n  \"key\": \"a\"\n}\n{\n  \"key\": \"b\"\n}", "", "JSON.*jq"),
                arguments("1,a\nnoon,b", "--key=2 --time=1", "line 2 has 'noon' in column 1, which is not a time"),
                arguments("0,a\n300000000000,b", "--key=2 --time=1", "line 2.*--time-unit"),
                arguments("20261230080000,a", "--key=2 --time=1", "line 1.*not a time"),
                arguments("a,5\nb,5m", "--key=1 --ttl-column=2", "line 2 has '5m' in column 2, which is not a TTL"),
                arguments("set,a\nset,b", "--key=2", "no reads.*--op none"),
                arguments(CSV, "--key=url", "no column 'url' for --key.*2 \\(key\\)"),
                arguments("time key\n1 Jan a\n2 Jan b", "--key=key", "header has fewer columns"),
                arguments(CSV, "--key=0", "no column '0'"),
                arguments(CSV, "--key=2 --weight=4", "no column '4' for --weight"),
                arguments("key,key\n1,2", "--key=key", "several columns are named 'key'"),
                arguments("time,key\n", "--key=key", "only a header"),
                arguments("", "--key=key", "holds no keys"),
                arguments(CSV + "\n4,\"x\ny\",1\n5", "--key=key", "line 8 is too short to have column 2 \\(key\\)"),
                arguments(CSV + "4,,1", "--key=key", "line 5 has nothing in column 2"),
                arguments(CSV + "4,\"a,1\n5,b,1", "--key=key", "line 5 has a quoted field that is not closed"),
                arguments("1,\"a\n2,b", "--key=2", "line 1 has a quoted field"),
                arguments(LOG + "192.0.2.1 - - [10/Oct", "--key=host", "line 4 cannot be read as an access log"));
    }

    @ParameterizedTest
    @MethodSource("badTraces")
    void badTraceGetsAMessageWithTheCause(String text, String options, String message) {
        assertThatIOException().isThrownBy(() -> read(text, options)).withMessageMatching(".*" + message + ".*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "1.5", "1.25e1", "NaN", "1.000", "1 KB", "-", "2147483648"})
    void badWeightIsRefusedOrLeftOut(String weight) throws IOException {
        String text = CSV + "4,c," + weight + "\n5,b,30.0\n6,b,1.2E+03\n";
        assertThatIOException()
                .isThrownBy(() -> read(text, "--key=key --weight=bytes"))
                .withMessageContaining("line 5 has the weight '" + weight + "'");
        Trace trace = read(text, "--key=key --weight=bytes --skip-bad-rows");
        assertThat(trace.requests).containsExactly(0, 1, 0, 1, 1);
        assertThat(IntStream.range(0, 5).map(trace::weightOf)).containsExactly(10, 20, 10, 30, 1200);
        assertThat(warnings).containsExactly("bad rows left out: 1, the first on line 5");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "--key=2"})
    void lineOverTheLimitIsRefusedByItsNumber(String options) throws IOException {
        String longest = "1," + "a".repeat(TraceText.LONGEST_LINE - 2);
        assertThat(read("1,a\r\n" + longest + "\r\n", "--key=2").requests).containsExactly(0, 1);
        assertThatIOException()
                .isThrownBy(() -> read(longest + "a", options))
                .withMessageContaining("line 1 is longer than the limit of 500,000 characters");
        assertThatIOException()
                .isThrownBy(() -> read("1,a\r\n".repeat(200_000) + longest + "a", "--key=2"))
                .withMessageContaining("line 200001 is longer");
    }

    @Test
    void messageAboutManyLongColumnsIsShort() {
        String header = ("n".repeat(1000) + ",").repeat(300) + "\n";
        assertThatIOException()
                .isThrownBy(() -> read(header + "1,".repeat(300), ""))
                .satisfies(refusal ->
                        assertThat(refusal.getMessage()).contains("more").hasSizeLessThan(1500));
    }

    @Test
    void responseWithNoBodyWeighsNothing() throws IOException {
        Trace trace = read(LOG + "::1 - - [10/Oct/2026:13:55:39 -0700] \"GET /c\" 304 -", "--key=url --weight=bytes");
        assertThat(IntStream.range(0, 4).map(trace::weightOf)).containsExactly(10, 20, 10, 0);
        assertThat(warnings).singleElement().asString().contains("weight 0", "line 4");
    }

    @Test
    void userIsToldHowTheColumnsWereRead() throws IOException {
        assertThat(read("Requests\n" + CSV + "4,a,b,10", "--key=2").description)
                .containsExactly(
                        "read as columns separated by commas with a header on line 2",
                        "key: column 2 (key), such as 'a'");
        assertThat(warnings)
                .containsExactly(
                        "rows left out as titles or comments: 1, the first on line 1",
                        "rows with more or fewer columns than the others: 1, the first on line 6");
    }

    @Test
    void traceLongerThanItsSampleIsReadOnceAndItsLinesAreCounted() throws IOException {
        String text = "time,key\r\n" + "1,a\r\n".repeat(50_000);
        assertThat(read(text, "--key=key").requests).hasSize(50_000);
        assertThatIOException().isThrownBy(() -> read(text + "2", "--key=key")).withMessageContaining("line 50002 ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "zstd", "xz", "bzip2"})
    void joinedCompressedFilesAreReadToTheEnd(String compression) throws IOException {
        assertThat(read(compress(compression, CSV, "\uFEFF" + CSV), "--key=key").requests)
                .containsExactly(0, 1, 0, 0, 1, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gz", "zstd", "xz", "bzip2"})
    void truncatedCompressedFileIsRefused(String compression) throws IOException {
        byte[] whole = compress(compression, CSV + "4,a,10\n".repeat(30_000), CSV);
        for (int length : new int[] {14, whole.length / 2, whole.length - 3}) {
            assertThatIOException()
                    .isThrownBy(() -> read(Arrays.copyOf(whole, length), "--key=key"))
                    .withMessageMatching(".*line \\d+ on: the " + compression + " data is cut short.*");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void byteOrderMarkGivesTheEncoding(String encoding) throws IOException {
        assertThat(read(("\uFEFF" + CSV).getBytes(encoding), "--key=time").requests)
                .containsExactly(0, 1, 2);
    }

    @Test
    void otherEncodingsMustBeNamedIfAKeyDependsOnThem() throws IOException {
        byte[] latin = "1,a\n2,é\n3,è".getBytes(ISO_8859_1);
        assertThatIOException().isThrownBy(() -> read(latin, "--key=2")).withMessageContaining("line 2 is not UTF-8");
        assertThat(read(latin, "--key=2 --encoding=windows-1252").distinctKeys).isEqualTo(3);
        assertThat(read(latin, "--key=1").distinctKeys).isEqualTo(3);
        assertThatIOException()
                .isThrownBy(() -> read(CSV.getBytes(UTF_16LE), ""))
                .withMessageContaining("UTF-16LE");
    }

    @Test
    void dashIsStandardInput() throws IOException {
        InputStream original = System.in;
        System.setIn(new ByteArrayInputStream(compress("gz", CSV)));
        try {
            assertThat(read(Path.of("-"), "--key=key").requests).containsExactly(0, 1, 0);
        } finally {
            System.setIn(original);
        }
    }
}
