import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Two deadlocks, and threads that wait behind sleeping holders of each kind of lock. */
public class Locks {
    static class Account {}

    static class Ledger {}

    static class Mailbox {}

    static volatile Object garbage;

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0)
            Thread.yield();
    }

    static void transfer(Object first, Object second, CountDownLatch both) {
        synchronized (first) {
            meet(both);
            synchronized (second) {
                throw new IllegalStateException();
            }
        }
    }

    static void acquire(Lock first, Lock second, CountDownLatch both) {
        first.lock();
        meet(both);
        second.lock();
    }

    static synchronized void holdClass() {
        Target.sleep();
    }

    static void behind(String name, Runnable holder, Runnable waiter, Thread.State state) {
        Target.await(Thread.State.TIMED_WAITING, Target.start(name + "-holder", holder));
        Target.await(state, Target.start(name + "-waiter", waiter));
    }

    static void behind(String name, Lock held, Lock wanted) {
        behind(name, () -> {
            held.lock();
            Target.sleep();
        }, wanted::lock, Thread.State.WAITING);
    }

    static void notified() {
        Mailbox mailbox = new Mailbox();
        Thread waiter = Target.start("notified-waiter", () -> {
            synchronized (mailbox) {
                try {
                    mailbox.wait();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        });
        Target.await(Thread.State.WAITING, waiter);
        Target.await(Thread.State.TIMED_WAITING, Target.start("notified-holder", () -> {
            synchronized (mailbox) {
                mailbox.notify();
                Target.sleep();
            }
        }));
    }

    public static void main(String[] arguments) throws Exception {
        Object account = new Account(), ledger = new Ledger();
        CountDownLatch monitors = new CountDownLatch(2), locks = new CountDownLatch(2);
        Target.await(Thread.State.BLOCKED,
                Target.start("debit-from-the-account", () -> transfer(account, ledger, monitors)),
                Target.start("credit-to-the-account", () -> transfer(ledger, account, monitors)));

        Lock left = new ReentrantLock(), right = new ReentrantLock(true);
        Target.await(Thread.State.WAITING, Target.start("left", () -> acquire(left, right, locks)),
                Target.start("right", () -> acquire(right, left, locks)));

        behind("class", Locks::holdClass, Locks::holdClass, Thread.State.BLOCKED);
        ReentrantReadWriteLock written = new ReentrantReadWriteLock();
        ReentrantReadWriteLock read = new ReentrantReadWriteLock();
        behind("written", written.writeLock(), written.readLock());
        behind("read", read.readLock(), read.writeLock());
        notified();

        // Moves the threads, their names and the locks, and reuses the place where they were.
        for (int i = 0; i < 100_000; i++)
            garbage = new byte[200];
        System.gc();
        for (int i = 0; i < 20_000; i++)
            garbage = new byte[200];
        Target.ready();
    }
}
