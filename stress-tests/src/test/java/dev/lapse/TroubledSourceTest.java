package dev.lapse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A Reactor pipeline with timeouts reads through a cache from an HTTP server that slows, hangs, fails and recovers. */
class TroubledSourceTest {
    private static final int CALLERS = 20;
    private static final Duration IMPATIENT = Duration.ofMillis(50);
    private static final Duration PATIENT = Duration.ofSeconds(30);
    private static final String TIMED_OUT = "timed out";
    private static final String FAILED = "failed";

    private record Reply(int status, String body) {}

    @RegisterExtension
    final LogCapture log = new LogCapture();

    /** The server answers a request once the reply that was current at its arrival is complete. */
    private volatile CompletableFuture<Reply> reply = new CompletableFuture<>();

    private final AtomicInteger requests = new AtomicInteger();
    private HttpServer server;

    private final HttpClient client = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private final AtomicLong seconds = new AtomicLong();
    private final LoadingCache<String, String> prices = Cache.builder()
            .name("prices")
            .clock(() -> Instant.ofEpochSecond(seconds.get()))
            .refreshAfter(Duration.ofMinutes(5))
            .failureTtl(Duration.ofSeconds(10))
            .buildAsync(this::fetch);

    @BeforeEach
    void startServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
    }

    @AfterEach
    void stop() {
        prices.close();
        server.stop(0);
    }

    @Test
    void pipelineOutlastsASourceThatSlowsHangsFailsAndRecovers() {
        slowAnswerIsStoredAfterAllCallersHaveTimedOut();
        hungLoadGetsAnotherAttemptAfterAMinute();
        List<String> cached = IntStream.range(0, 20).mapToObj(i -> "sku-" + i).toList();
        cached.forEach(key -> assertThat(readAtOnce(key, PATIENT)).containsOnly("old"));
        outageCostsFewRequestsAndLogRecords(cached);
        valuesAreFreshAfterRecovery(cached);
    }

    private void slowAnswerIsStoredAfterAllCallersHaveTimedOut() {
        assertThat(readAtOnce("sku-slow", IMPATIENT)).containsOnly(TIMED_OUT);
        reply.complete(new Reply(200, "late"));
        Threads.await().until(() -> "late".equals(prices.cache().peek("sku-slow")));
        assertThat(requests).hasValue(1);
    }

    private void hungLoadGetsAnotherAttemptAfterAMinute() {
        requests.set(0);
        CompletableFuture<Reply> hung = new CompletableFuture<>();
        reply = hung;
        assertThat(readAtOnce("sku-hung", IMPATIENT)).containsOnly(TIMED_OUT);
        Threads.await().until(() -> requests.get() == 1);

        reply = CompletableFuture.completedFuture(new Reply(200, "old"));
        seconds.addAndGet(59);
        assertThat(readAtOnce("sku-hung", IMPATIENT)).containsOnly(TIMED_OUT);
        seconds.addAndGet(1);
        assertThat(readAtOnce("sku-hung", PATIENT)).containsOnly("old");
        assertThat(requests).hasValue(2);
        hung.complete(new Reply(200, "too late"));
    }

    /** The outage lasts a minute, with 420 reads in each second, and begins when every refresh is due. */
    private void outageCostsFewRequestsAndLogRecords(List<String> cached) {
        requests.set(0);
        reply = CompletableFuture.completedFuture(new Reply(503, "down"));
        seconds.addAndGet(300);
        for (int second = 0; second < 60; second++) {
            cached.forEach(key -> assertThat(readAtOnce(key, PATIENT)).containsOnly("old"));
            assertThat(readAtOnce("sku-missing", PATIENT)).containsOnly(FAILED);
            seconds.incrementAndGet();
        }
        Threads.await().until(() -> log.messages.stream().anyMatch(message -> message.contains("(10 so far)")));
        // At most six for each key: a refresh is tried after 0, 1, 3, 7, 15 and 31 seconds, and a load every 10.
        assertThat(requests).hasValueLessThanOrEqualTo(6 * (cached.size() + 1));
        assertThat(log.messages)
                .hasSizeLessThan(10)
                .allSatisfy(message -> assertThat(message).contains("prices").doesNotContain("sku-"));
    }

    private void valuesAreFreshAfterRecovery(List<String> cached) {
        reply = CompletableFuture.completedFuture(new Reply(200, "new"));
        // A failure that is still on its way puts off its key's next refresh, so the clock has to keep moving.
        Threads.await().untilAsserted(() -> {
            seconds.addAndGet(10);
            assertThat(Flux.fromIterable(cached)
                            .concatWithValues("sku-missing")
                            .flatMap(key -> read(key, PATIENT))
                            .collectList()
                            .block())
                    .containsOnly("new");
        });
    }

    private List<String> readAtOnce(String key, Duration timeout) {
        return Flux.range(0, CALLERS)
                .flatMap(caller -> read(key, timeout))
                .collectList()
                .block();
    }

    /** A timeout cancels the caller's future. */
    private Mono<String> read(String key, Duration timeout) {
        return Mono.fromFuture(() -> prices.getAsync(key))
                .timeout(timeout)
                .onErrorReturn(TimeoutException.class, TIMED_OUT)
                .onErrorReturn(IOException.class, FAILED);
    }

    private CompletableFuture<String> fetch(String key) throws URISyntaxException {
        InetSocketAddress address = server.getAddress();
        URI uri =
                new URI("http", null, address.getAddress().getHostAddress(), address.getPort(), "/" + key, null, null);
        return client.sendAsync(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofString())
                .thenCompose(response -> response.statusCode() == 200
                        ? CompletableFuture.completedFuture(response.body())
                        : CompletableFuture.failedFuture(new IOException("status " + response.statusCode())));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A reply that cannot be sent shows on the client's side.
    private void serve(HttpExchange exchange) {
        CompletableFuture<Reply> current = reply;
        requests.incrementAndGet();
        current.thenAccept(answer -> {
            try (exchange) {
                byte[] body = answer.body().getBytes(UTF_8);
                exchange.sendResponseHeaders(answer.status(), body.length);
                exchange.getResponseBody().write(body);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
    }
}
