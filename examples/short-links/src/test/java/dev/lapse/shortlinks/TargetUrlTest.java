package dev.lapse.shortlinks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetUrlTest {
    /** Reads {url: location or ""}. Prints each URL that a browser accepts but would not reach, and then a count. */
    private static final String COMPARE_IN_NODE = """
            const parse = (url, base) => { try { return new URL(url, base) } catch { return null } };
            const service = 'http://service.invalid/x7';
            let compared = 0;
            for (const [url, location] of Object.entries(JSON.parse(require('fs').readFileSync(0)))) {
              const local = url.startsWith('/');
              const typed = parse(url, local ? service : undefined);
              if (!typed || (local && typed.host !== 'service.invalid')) continue;
              compared++;
              if (!location || parse(location, service)?.href !== typed.href) console.log(url, location, typed.href);
            }
            console.log(compared);
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "https://example.org/a|b^c/{d}/[e]/`f`/'g'?a[]={1|2}^`\\#x#y",
                "https://example.org/50%?off=50%&x=%zz#%",
                "https://example.org/%7c/../a%2Fb?%0d%0a$1",
                "HTTP://my_host.-a-.example.:81",
                "https://b%C3%BCcher.example:/",
                "https://ada@example.org:p[w]@example.org:000443/",
                "http://[::ffff:127.0.0.1]:0/",
                "/.//example.org",
                "/"
            })
    void urlIsKeptAsItWasWritten(String url) {
        assertThat(TargetUrl.toLocation(url)).isEqualTo(url);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ' https://example.org/a b+c?"d"#<e> ' | https://example.org/a%20b+c?%22d%22#%3Ce%3E
            https://fa\u00df.example/\ud83d\ude00 | https://fa%C3%9F.example/%F0%9F%98%80
            /\u010d\u010aSet-Cookie: a\u2028b     | /%C4%8D%C4%8ASet-Cookie:%20a%E2%80%A8b
            https://example.org\\@a.example/$1?\\ | https://example.org/@a.example/$1?\\
            http:example.org                      | http://example.org
            https:\\\\/example.org                | https://example.org
            """)
    void urlIsChangedOnlyAsABrowserWouldChangeIt(String url, String location) {
        assertThat(TargetUrl.toLocation(url)).isEqualTo(location);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                " //example.org",
                "\\/example.org",
                "/\t/example.org",
                " javascript:alert(1)",
                "https://example.org/\u0085",
                "https://exa mple.org",
                "https://example.org\u00a0",
                "https://example.org\uff0fsale",
                "https://a|b/",
                "https://50%/",
                "https://%ff/",
                "https://a%0d%0ab/",
                "https://ada@/",
                "https://[::g]/",
                "https://[example.org]/"
            })
    void urlThatIsNotAWebAddressOrALocalPathIsRefused(String url) {
        assertThatThrownBy(() -> TargetUrl.toLocation(url))
                .isInstanceOf(BadRequestResponse.class)
                .hasMessageStartingWith("url must");
    }

    /** Node parses URLs by the WHATWG standard, as browsers do. It makes no request here. */
    @Test
    void redirectEndsWhereTheTypedUrlWould() throws Exception {
        Map<String, String> locations = new HashMap<>();
        randomUrls().limit(30_000).forEach(url -> {
            try {
                locations.put(url, TargetUrl.toLocation(url));
            } catch (BadRequestResponse refused) {
                locations.put(url, "");
            }
        });
        assertThat(locations.values()).allMatch(location -> location.matches("[!-~]*"));

        Process node = startNode();
        new ObjectMapper().writeValue(node.getOutputStream(), locations);
        List<String> output = node.inputReader(UTF_8).lines().toList();
        assertThat(output).hasSize(1);
        assertThat(Integer.parseInt(output.get(0))).as("URLs compared").isGreaterThan(15_000);
    }

    private static Process startNode() {
        try {
            return new ProcessBuilder("node", "-e", COMPARE_IN_NODE)
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException e) {
            return abort("node is not installed");
        }
    }

    private static Stream<String> randomUrls() {
        List<String> starts = List.of(
                "/", "/a?", "http:", " HTTPS://", "http://h", "http://h:", "http://[::1]", "https://h/", "https://h/#");
        List<String> pieces = Stream.concat(
                        IntStream.rangeClosed(' ', '~').mapToObj(Character::toString),
                        Stream.of(
                                "/ / \\ ? # @ : % . .. %2e %41 %C3%A9 80 \u00df e\u0301 \u4f8b \u3002 \u00ad \u00a0 \u2028 \ud83d\ude00"
                                        .split(" ", -1)))
                .toList();
        Random random = new Random(1);
        return Stream.generate(() -> starts.get(random.nextInt(starts.size()))
                + String.join(
                        "",
                        random.ints(random.nextInt(1, 8), 0, pieces.size())
                                .mapToObj(pieces::get)
                                .toList()));
    }
}
