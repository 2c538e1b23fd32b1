// Blocks at known places: the main thread in a read, and a worker on a futex.
const fs = require('fs');
const { Worker, isMainThread, parentPort } = require('worker_threads');

class Store {
  constructor(password) {
    [password].forEach((item) => {
      this.size;
    });
  }

  get size() {
    return Store.prototype.inferred();
  }
}

Store.prototype.inferred = function () {
  größe();
};

function größe() {
  待つ();
}

function 待つ() {
  fs.writeSync(1, 'ready\n');
  fs.readSync(0, Buffer.alloc(1));
}

// Past 75 captured variables, V8 keeps their names in a table.
const names = Array.from({ length: 80 }, (_, i) => `v${i}`);
const crowded = new Function(
  'next',
  `return function crowded(${names}) { next(() => [${names}]); }`,
)(function recurse(_, depth = 499) {
  depth ? recurse(_, depth - 1) : new Store('hunter2');
});

function park() {
  parentPort.postMessage('');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

if (isMainThread) new Worker(__filename).once('message', crowded);
else park();
