package dev.lapse.shortlinks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ManageTest extends ServiceFixture {
    @Test
    void onlyTheOwnerCanListDeleteOrReplaceALink() throws Exception {
        Client grace = Client.newOwner(service.address());
        String code = ada.create(null, "/sale", HOUR).json().get("code").asText();
        assertThat(grace.get("/api/links").codes()).isEmpty();
        assertThat(grace.delete(code).status()).isEqualTo(404);
        assertThat(grace.create(code, "/other", HOUR).error()).startsWith("409").contains("taken");
        List<String> hashes = database.run("SELECT token_hash FROM owners");
        assertThat(hashes)
                .containsExactlyInAnyOrder(Tokens.hash(ada.token()), Tokens.hash(grace.token()))
                .doesNotContain(ada.token());
        for (String token : Arrays.asList(null, "made-up", Tokens.hash(ada.token()))) {
            Client stranger = new Client(service.address(), token);
            assertThat(List.of(stranger.get("/api/links"), stranger.delete(code), stranger.create("b", "/b", HOUR)))
                    .allMatch(reply -> reply.status() == 401 && "Bearer".equals(reply.header("WWW-Authenticate")));
        }
        assertThat(ada.get("/" + code).header("Location")).isEqualTo("/sale");
        assertThat(ada.delete(code).status()).isEqualTo(204);
        assertThat(statusAt(0, code)).isEqualTo(404);
    }

    @Test
    void pagesListEachLiveLinkOnceWhileOthersAreDeleted() {
        List.of("a", "b", "c", "d").forEach(code -> ada.create(code, "/sale", 200));
        ada.create("expired", "/sale", 100);
        ada.create("0", "/sale", 300);
        now.set(100);
        Client.Reply first = ada.get("/api/links?limit=2");
        assertThat(first.codes()).containsExactly("a", "b");
        ada.delete("b");
        Client.Reply last =
                ada.get("/api/links?limit=3&after=" + first.json().get("next").asText());
        assertThat(last.json().get("links").get(2).toString())
                .isEqualTo("{\"code\":\"0\",\"url\":\"/sale\",\"expiresAt\":\"1970-01-01T00:00:00.300Z\"}");
        assertThat(last.codes()).containsExactly("c", "d", "0");
        assertThat(last.json().get("next").isNull()).isTrue();
    }

    @Test
    void exactlyOneConcurrentRequestGetsACode() {
        ada.create("a", "/expired", 1);
        now.set(1);
        List<CompletableFuture<Integer>> replies = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> ada.create("a", "/" + i, HOUR).status(), task -> new Thread(task).start()))
                .toList();
        assertThat(replies.stream().map(CompletableFuture::join))
                .containsOnly(201, 409)
                .containsOnlyOnce(201);
    }

    private static String body(String url, String expiresAt, String code) {
        return "{\"url\": \"%s\", \"expiresAt\": \"%s\", \"code\": \"%s\"}".formatted(url, expiresAt, code);
    }

    @Test
    void badInputIsNamedAndStoresNothing() throws Exception {
        String later = "2030-01-01T00:00:00Z";
        Map<String, String> causes = new HashMap<>();
        List.of(
                        "javascript:alert(1)",
                        "ftp://example.org",
                        "//example.org",
                        "/\\\\example.org",
                        "example.org",
                        "http://",
                        "https://:80/",
                        "http://h:abc/",
                        "http://h:65536/",
                        "http://h:99999999999/",
                        "http://%20/",
                        "")
                .forEach(url -> causes.put(body(url, later, "a"), "http or https"));
        List.of("/a\\r\\nSet-Cookie: b", "/a\\n", "/\\u0000", "/\\ud800")
                .forEach(url -> causes.put(body(url, later, "a"), "line breaks"));
        causes.put(body("/" + "\u00e9".repeat(400), later, "a"), "2048");
        List.of("1970-01-01T00:00:00Z", "1970-01-01T00:00:00.0009Z")
                .forEach(time -> causes.put(body("/a", time, "a"), "past"));
        List.of("tomorrow", "2030-01-01", "2030-01-01T00:00:00", "2030-02-30T00:00:00Z")
                .forEach(time -> causes.put(body("/a", time, "a"), "expiresAt must be a time"));
        causes.put(body("/a", "+999999999-01-01T00:00:00Z", "a"), "year 10000");
        List.of("", "a/b", "a'; DROP TABLE links; --", "a".repeat(33))
                .forEach(code -> causes.put(body("/a", later, code), "code must"));
        List.of(
                        "",
                        "null",
                        "[]",
                        "{",
                        "url=/a",
                        "{\"url\": " + "1".repeat(2000) + "}",
                        "{\"url\": {}}",
                        body("/a", later, "a") + "{}")
                .forEach(text -> causes.put(text, "JSON object"));
        causes.putAll(Map.of(
                "{}",
                "url is missing",
                "{\"url\": \"/a\"}",
                "expiresAt is missing",
                "{\"expires\": 1}",
                "expires is none"));
        causes.forEach(
                (text, cause) -> assertThat(ada.send("POST", "/api/links", text).error())
                        .as(text)
                        .startsWith("400")
                        .contains(cause));

        List.of("{", "{\"url\": NaN}", "{/**/}", "{\"url\": \"/a\", \"url\": \"/b\"}")
                .forEach(
                        text -> assertThat(ada.send("POST", "/api/links", text).error())
                                .matches(
                                        ".*optionally code; it has a syntax error or a repeated name near line 1, column \\d+"));

        byte[] huge = (body("/a", later, "a") + " ".repeat(20_000)).getBytes(UTF_8);
        for (var body : List.of(
                HttpRequest.BodyPublishers.ofByteArray(huge),
                HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(huge)))) {
            assertThat(ada.send("POST", "/api/links", body).error())
                    .isEqualTo("413 the body is larger than 16384 bytes");
        }
        List.of("limit=0", "limit=101", "limit=x", "after=x")
                .forEach(query ->
                        assertThat(ada.get("/api/links?" + query).error()).startsWith("400 " + query.substring(0, 5)));
        assertThat(ada.get("/a'%20OR%20'1").status()).isEqualTo(404);
        assertThat(storedCodes()).isEmpty();
    }

    @Test
    void truncatedOrBadlyChunkedBodyIsA400() throws Exception {
        URI address = URI.create(service.address());
        for (String rest :
                List.of("Content-Length: 99\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\nzz\r\n")) {
            try (Socket socket = new Socket(address.getHost(), address.getPort())) {
                String head = "POST /api/links HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + ada.token() + "\r\n";
                socket.getOutputStream().write((head + rest).getBytes(UTF_8));
                socket.shutdownOutput();
                assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                        .startsWith("HTTP/1.1 400")
                        .contains("cut off");
            }
        }
    }

    @Test
    void urlIsEncodedAsItWasWritten() {
        ada.create("a", "http://[::1]:65535/e\u0301", HOUR);
        assertThat(ada.get("/a").header("Location")).isEqualTo("http://[::1]:65535/e%CC%81");
    }

    @Test
    void urlAndTimeThatAreNotInTheirStrictFormsAreStored() {
        String url = "https://example.org/a|b^[c]/50% off?q={x}`y`#d#e";
        Client.Reply created = ada.send("POST", "/api/links", body(url, "20300131T1300+0100", "a"));
        assertThat(created.json().get("expiresAt").asText()).isEqualTo("2030-01-31T12:00:00Z");
        assertThat(List.of(created.json().get("url").asText(), ada.get("/a").header("Location")))
                .containsOnly("https://example.org/a|b^[c]/50%%20off?q={x}`y`#d#e");
    }

    @Test
    void deleteThatTimesOutDoesNotCommitLater() throws Exception {
        ada.create("a", "/sale", HOUR);
        database.run("BEGIN");
        database.run("SELECT code FROM links FOR UPDATE");
        assertThat(ada.delete("a").status()).isEqualTo(503);
        database.run("ROLLBACK");
        assertThat(ada.delete("a").status()).isEqualTo(204);
    }

    @Test
    void bodyWithByteOrderMarkAndCrlfIsAccepted() {
        String text = "\ufeff" + body("HTTP://my_host:81", "2030-01-01T02:00:00+02:00", "a") + "\r\n";
        assertThat(ada.send("POST", "/api/links", text).json().get("expiresAt").asText())
                .isEqualTo("2030-01-01T00:00:00Z");
    }
}
