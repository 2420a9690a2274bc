package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A server that speaks TLS, with a certificate that the test makes. */
@Tag("long")
class TlsTest extends RedisFixture {
    private static final String PASSWORD = "password";

    private Path pem(String type, byte[] content) throws IOException {
        return Files.writeString(
                Files.createTempFile(folder, "tls", ".pem"),
                "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                        .formatted(type, Base64.getMimeEncoder().encodeToString(content)));
    }

    private KeyStore newCertificate() throws Exception {
        Path file = folder.resolve("server.p12");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", file.toString()));
        String options = "-genkeypair -alias server -keyalg EC -dname CN=test -ext san=ip:%s -storepass %s";
        command.addAll(List.of(options.formatted(RedisServer.HOST, PASSWORD).split(" ", -1)));
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    }

    @Test
    void copiesAreInvalidatedOverTlsAndAnUntrustedServerIsRefused() throws Exception {
        KeyStore store = newCertificate();
        Path certificate = pem("CERTIFICATE", store.getCertificate("server").getEncoded());
        Path key = pem(
                "PRIVATE KEY", store.getKey("server", PASSWORD.toCharArray()).getEncoded());
        int port = RedisServer.freePort();
        RedisCommands<String, String> redis = commands(serverWith(
                "--tls-port",
                "" + port,
                "--tls-cert-file",
                "" + certificate,
                "--tls-key-file",
                "" + key,
                "--tls-auth-clients",
                "no"));
        RedisClient client = closeAfterTest(RedisClient.create(
                RESOURCES, RedisURI.builder(uri(port, TIMEOUT)).withSsl(true).build()));
        NearCacheBuilder<String, String> builder = withLongIntervals(NearCache.builder(client, StringCodec.UTF8));
        assertThatThrownBy(builder.fallBackToLoader()::build).hasStackTraceContaining("certification path");

        client.setOptions(ClientOptions.builder()
                .sslOptions(
                        SslOptions.builder().trustManager(certificate.toFile()).build())
                .build());
        NearCache<String, String> cache = closeAfterTest(builder.build());
        assertThat(cache.get("a", same -> "1")).isEqualTo("1");
        awaitLocalHit(cache, "a", "1");
        redis.clientKill(KillArgs.Builder.typeNormal());
        for (String value : List.of("2", "3")) {
            redis.set("a", value);
            awaitLocalHit(cache, "a", value);
        }
    }
}
