import java.io.IOException;

/** What the Java targets share. */
final class Target {
    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread.State state, Thread... threads) {
        for (Thread thread : threads)
            while (thread.getState() != state)
                Thread.yield();
    }

    static void sleep() {
        try {
            Thread.sleep(600_000);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Tells the test that the expected stacks hold, and ends when the test closes our input. */
    static void ready() throws IOException {
        System.out.println("ready");
        while (System.in.read() >= 0)
            continue;
        System.exit(0);
    }
}
