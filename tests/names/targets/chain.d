// chain.c in D.
module chain;

import core.sys.posix.unistd : sleep, write;

struct Queue(T) {
    void take(T seconds) {
        write(1, "ready\n".ptr, 6);
        sleep(seconds);
    }
}

void serve() {
    Queue!uint().take(600);
}

extern (C) int main() {
    serve();
    return 0;
}
