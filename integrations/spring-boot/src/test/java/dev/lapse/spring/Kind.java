package dev.lapse.spring;

import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;

/** The kinds of cached method that return one value. */
enum Kind {
    PLAIN,
    FUTURE,
    MONO,
    SYNC,
    SYNC_OPTIONAL,
    SYNC_FUTURE,
    SYNC_MONO;

    Object call(Books books, String key, Callable<Object> source) throws Exception {
        return switch (this) {
            case PLAIN -> books.plain(key, source);
            case FUTURE -> books.future(key, source).get();
            case MONO -> books.mono(key, source).toFuture().get();
            case SYNC -> books.sync(key, source);
            case SYNC_OPTIONAL -> books.optional(key, source).orElse(null);
            case SYNC_FUTURE ->
                books.syncFuture(key, () -> Mono.fromCallable(source).toFuture())
                        .get();
            case SYNC_MONO -> books.syncMono(key, source).toFuture().get();
        };
    }
}
