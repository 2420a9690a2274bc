package dev.lapse.shortlinks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;

/** Calls the service over HTTP, with an owner's token, or anonymously if the token is null. */
record Client(String address, String token) {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    record Reply(HttpResponse<String> response) {
        int status() {
            return response.statusCode();
        }

        String header(String name) {
            return response.headers().firstValue(name).orElse(null);
        }

        JsonNode json() {
            try {
                return JSON.readTree(response.body());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        String error() {
            return status() + " " + json().get("error").asText();
        }

        List<String> codes() {
            return json().get("links").findValuesAsText("code");
        }
    }

    static Client newOwner(String address) {
        return new Client(
                address,
                new Client(address, null)
                        .send("POST", "/api/tokens", "")
                        .json()
                        .get("token")
                        .asText());
    }

    Reply send(String method, String path, HttpRequest.BodyPublisher body) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(address + path)).method(method, body);
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        return new Reply(HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join());
    }

    Reply send(String method, String path, String body) {
        return send(method, path, HttpRequest.BodyPublishers.ofString(body));
    }

    Reply get(String path) {
        return send("GET", path, "");
    }

    Reply create(String code, String url, long expiresAt) {
        return send(
                "POST",
                "/api/links",
                JSON.createObjectNode()
                        .put("code", code)
                        .put("url", url)
                        .put("expiresAt", Instant.ofEpochMilli(expiresAt).toString())
                        .toString());
    }

    Reply delete(String code) {
        return send("DELETE", "/api/links/" + code, "");
    }
}
