package perfnb;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A pool like JMH's own, whose threads begin by allocating perfnb.padding bytes. A thread's first
 * objects otherwise fall at the same place in a cache line and a page in every fork.
 */
public final class Workers extends ThreadPoolExecutor {
    private static final ThreadLocal<byte[]> PADDING = new ThreadLocal<>();

    public Workers(int threads, String benchmark) {
        super(threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
        AtomicInteger count = new AtomicInteger();
        setThreadFactory(work -> {
            Thread thread = new Thread(() -> {
                PADDING.set(new byte[Integer.getInteger("perfnb.padding")]);
                work.run();
            }, benchmark + "-jmh-worker-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
    }
}
