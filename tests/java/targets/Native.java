/** Java calls C, which calls Java, which calls C that blocks. */
public class Native {
    static native void callBack();

    static native void block();

    static void calledBack() {
        block();
    }

    static void enter() {
        callBack();
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        Target.start("caller", Native::enter);
        while (true)
            Target.sleep();
    }
}
