import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Threads that block in different ways, beneath different kinds of frames. */
public class Blocked {
    interface Body {
        void run() throws Throwable;
    }

    static final Semaphore arrived = new Semaphore(0);
    static final int WARM_UP = 30_000;
    static int started;

    static void start(String name, Body body) {
        started++;
        Target.start(name, () -> {
            try {
                body.run();
            } catch (Throwable e) {
                e.printStackTrace();
                System.exit(1);
            }
        });
    }

    static void stay() {
        arrived.release();
        Target.sleep();
    }

    // With no branch for the last call to take, the compiled code stays valid.
    static void inner(long nanos) {
        LockSupport.parkNanos(nanos);
    }

    static void middle(long nanos) {
        inner(nanos);
    }

    static void outer(long nanos) {
        middle(nanos);
    }

    static void compiled() {
        for (int i = 0; i < WARM_UP; i++) {
            LockSupport.unpark(Thread.currentThread());
            outer(1);
        }
        arrived.release();
        while (true)
            outer(Long.MAX_VALUE / 2);
    }

    static class Shape {
        int corners() {
            return 0;
        }
    }

    static class Square extends Shape {
        @Override
        int corners() {
            return 4;
        }
    }

    static Shape shape = new Shape();
    static volatile Thread outdated;

    /** It is compiled on the assumption that Shape has no subclass, which then fails. */
    static int speculate(long nanos) {
        LockSupport.parkNanos(nanos);
        return shape.corners();
    }

    static void deoptimised() {
        for (int i = 0; i < WARM_UP; i++) {
            LockSupport.unpark(Thread.currentThread());
            speculate(1);
        }
        outdated = Thread.currentThread();
        arrived.release();
        while (true)
            speculate(Long.MAX_VALUE / 2);
    }

    static void recurse(int depth) {
        if (depth == 0)
            stay();
        else
            recurse(depth - 1);
    }

    /** The JVM calls an initialiser itself, so native frames lie beneath it. */
    static class Initialised {
        static {
            stay();
        }
    }

    static void größe𝒳() {
        stay();
    }

    public static void main(String[] arguments) throws Exception {
        start("a sleeper with a name of more than 15 bytes", Blocked::stay);
        start("été-线程-😀", Blocked::größe𝒳);
        start("compiled", Blocked::compiled);
        start("deoptimised", Blocked::deoptimised);
        start("deep", () -> recurse(900));
        start("initialiser", () -> new Initialised());
        start("reflection", () -> Blocked.class.getDeclaredMethod("stay").invoke(null));
        start("handle", () -> {
            MethodType type = MethodType.methodType(void.class);
            MethodHandles.lookup().findStatic(Blocked.class, "stay", type).invokeExact();
        });
        start("acceptor", () -> {
            ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
            arrived.release();
            socket.accept();
        });
        start("waiter", () -> {
            synchronized (Blocked.class) {
                arrived.release();
                Blocked.class.wait();
            }
        });
        int takers = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 1;
        for (int i = 0; i < takers; i++)
            start("taker-" + i, () -> {
                arrived.release();
                new LinkedBlockingQueue<>().take();
            });
        arrived.acquire(started);
        Target.await(Thread.State.TIMED_WAITING, outdated);
        Class.forName("Blocked$Square");
        Target.ready();
    }
}
