package dev.lapse.benchmarks.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.lapse.benchmarks.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every key fits into the caches here, so each of them and the optimum must have the trace's true hit ratio. */
class OperationsAndTimesTest {
    @TempDir
    Path folder;

    private CommandResult run(String command, String trace, String options) throws IOException {
        String file = Files.writeString(folder.resolve("trace"), trace).toString();
        return CommandResult.run(Stream.concat(
                        Stream.of(command, file),
                        Stream.of((options + " --size=1000").strip().split(" ")))
                .toArray(String[]::new));
    }

    /** Takes commands such as "3 GET a", which is at second 3. */
    private static String monitor(String... commands) {
        return Stream.of(commands)
                .map(command ->
                        command.replaceFirst(" ", ".000000 [0 [::1]:5000] \"").replaceAll(" (?![\\[\"])", "\" \"")
                                + "\"\n")
                .collect(Collectors.joining("", "OK\n", ""));
    }

    /** Takes requests such as "03 GET /a", which is at second 3. */
    private static String accessLog(String... requests) {
        return Stream.of(requests)
                .map(request ->
                        "::1 - - [30/Dec/2026:08:00:" + request.replaceFirst(" ", " +0000] \"") + " HTTP/1.1\" 200 5\n")
                .collect(Collectors.joining());
    }

    static Stream<Arguments> traces() {
        String deletedBeforeRead = IntStream.range(0, 500)
                .mapToObj("0,k%1$d,set,60\n0,k%1$d,delete,0\n0,k%1$d,get,0\n"::formatted)
                .collect(Collectors.joining());
        return Stream.of(
                arguments(deletedBeforeRead, "--key=2 --op=3", 0),
                arguments(deletedBeforeRead, "--key=2", 0),
                arguments("set,a\ndelete,a\nget,a\nget,a", "--key=2 --op=none", 75),
                arguments("set,a\ndelete,a\nget,a\nget,a", "--key=2", 0),
                arguments("get,a\nget,a\ndelete,a\nget,a\nget,a", "--key=2", 50),
                arguments("op,key\nW,a\nR,a\nR,b\nstats,b", "--key=key --op=op", 50),
                arguments(
                        "0,a,set,10\n9,a,get,0\n10,a,get,0\n11,a,get,0\n12,b,get,0",
                        "--key=2 --time=1 --ttl-column=4",
                        25),
                arguments("0,a,set,0\n999999,a,get,0", "--key=2 --time=1 --ttl-column=4", 100),
                arguments("0,a,5\n4,a,5\n5,a,5\n9,a,5", "--key=2 --time=1 --ttl-column=3", 50),
                arguments("0,a,set\n10,a,get\n11,a,get", "--key=2 --time=1 --ttl=5s", 50),
                arguments("set,a\ndelete,a\nincr,a\nget,a", "--key=2", 0),
                arguments("set,b,9\nget,a,0\nget,a,0", "--key=2 --weight=3", 0),
                arguments("0,a\n900,a", "--key=2 --time=1 --time-unit=ms --ttl=1s", 50),
                arguments("1E+00,a\n1.5,a", "--key=2 --time=1 --ttl=1s", 50),
                arguments(
                        monitor("1 SET a v EX 1", "1 TOUCH a", "1 EXPIRE a 9 NX", "3 GET a") + "Error: closed", "", 0),
                arguments(monitor("1 DEL a", "1 SET a v XX KEEPTTL", "1 EXPIRE b 9", "2 MGET a b"), "", 0),
                arguments(monitor("1 PING", "1 INCR a", "1 GET a", "1 GET a"), "--op=none", 50),
                arguments(
                        accessLog("00 GET /a", "01 POST /a").replace("200", "405") + accessLog("02 GET /a"),
                        "--key=url",
                        50),
                arguments(
                        accessLog("00 GET /a", "30 GET /a")
                                .replace("2026:", "2026 ")
                                .replace(" +0000", ""),
                        "--key=url --ttl=10s",
                        0),
                arguments("1798620000000,a\n1798620000900,a", "--key=2 --time=1 --ttl=1s", 50),
                arguments("2026-12-30 08:00:00,a\n2026-12-30T09:00:01+01:00,a", "--key=2 --time=1 --ttl=2s", 50),
                arguments("2026-12-30T08:00:00Z,a\n2026-12-30T08:00:02.5Z,a", "--key=2 --time=1 --ttl=2s", 0),
                arguments(monitor("1 COMMAND DOCS", "1 SET a v EX 60", "1 DEL a", "1 GET a"), "--key=4", 0),
                arguments(monitor("1 PING", "1 MSET a 1 b 2", "2 DEL c b", "99999 MGET a b"), "", 50),
                arguments(monitor("1 set a v px 1500", "2 GET a", "3 GET a"), "", 50),
                arguments(monitor("1 SETEX a 2 v", "2 INCR a", "2 SET a v NX", "2 GET a", "3 GET a"), "", 50),
                arguments(monitor("1 HSET a f v", "1 EXPIRE a 2", "2 HGETALL a", "3 HGET a f"), "", 50),
                arguments(monitor("1 SET a v", "1 EXPIREAT a 1", "1 EXPIRE a 9", "2 GET a"), "", 0),
                arguments(monitor("1 SET a v", "1 GETDEL a", "1 GET a"), "", 50),
                arguments(monitor("1 SET a v") + monitor("1 GET a").replace("[0 ", "[1 "), "", 0),
                arguments(accessLog("00 POST /in", "01 POST /in", "02 GET /a", "03 HEAD /a"), "--key=url", 50),
                arguments(accessLog("00 GET /a", "01 PUT /a", "02 OPTIONS /a", "03 GET /a"), "--key=url", 0),
                arguments(accessLog("00 POST /in", "01 POST /in"), "--key=host", 50),
                arguments(accessLog("00 GET /a", "30 GET /a"), "--key=url --ttl=10s", 0),
                arguments(accessLog("00 GET /a", "30 GET /a"), "--key=url --ttl=10s --rate=1 --threads=1", 50),
                arguments(accessLog("30 GET /a", "31 GET /a", "00 GET /a", "01 GET /a"), "--key=url --ttl=10s", 50));
    }

    @ParameterizedTest
    @MethodSource("traces")
    void everyCacheHasTheTrueHitRatio(String trace, String options, int percent) throws IOException {
        CommandResult result = run("replay", trace, options + " --rounds=1");
        assertThat(result.exit()).as(result.err()).isZero();
        assertThat(result.rows())
                .filteredOn(row -> row.startsWith("1,000 "))
                .hasSize(4)
                .allMatch(row -> row.contains(" " + percent + ".00%"));
    }

    @Test
    void columnOfOperationsThatWasNotChosenIsNamed() throws IOException {
        assertThat(run("replay", "a,set\na,get", "--key=1 --rounds=1").err())
                .contains("column 2 looks like operations");
        assertThat(run("replay", "a,set\na,get", "--key=1 --op=2 --rounds=1").err())
                .isEmpty();
    }

    @Test
    void boundAndSizingFollowTheOperationsToo() throws IOException {
        String trace = "set,a,5\nget,a,5\ndelete,a,\nget,a,5\n";
        assertThat(run("replay", trace, "--key=2 --weight=3 --rounds=1").rows()).contains("1,000 Bound 50.00%");
        List<String> estimates = run("sizing", trace, "--key=2").rows();
        assertThat(estimates)
                .filteredOn(row -> row.startsWith("lru "))
                .isNotEmpty()
                .allMatch(row -> row.contains("50.00% 50.00%"));
    }
}
