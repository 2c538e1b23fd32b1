import java.util.concurrent.CountDownLatch;

/** A virtual thread that has been off its carrier, and now runs on it. From JDK 21. */
public class Virtual {
    static final CountDownLatch resumed = new CountDownLatch(1);
    static volatile long count;

    static void spin() {
        resumed.countDown();
        while (true)
            count++;
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        Thread.yield();
        spin();
    }

    public static void main(String[] arguments) throws Exception {
        Thread.startVirtualThread(() -> descend(Integer.parseInt(arguments[0])));
        resumed.await();
        Target.ready();
    }
}
