// Calls and allocates without rest, here and in a worker. Each function is named after its caller.
const { Worker, isMainThread } = require('worker_threads');

let kept = [];

class Shape {
  constructor(size) {
    this.sides = new Array(size).fill(size);
  }

  tree_a_a() {
    return this.tree_a_a_a() + 1;
  }

  tree_a_a_a() {
    return JSON.stringify(this.sides).length;
  }
}

function tree_a() {
  for (let i = 0; i < 300; i++) new Shape(i % 8).tree_a_a();
}

// These closures are young, so the collector moves them, and others take their places.
function tree_b(seed) {
  const tree_b_a = (n) => {
    const tree_b_a_a = () => Array.from({ length: 20 }, () => ({ n, seed }));
    return tree_b_a_a();
  };
  const tree_b_b = (n) => {
    const tree_b_b_a = () => String(n * seed).split('');
    return tree_b_b_a();
  };
  for (let i = 0; i < 100; i++) kept.push(tree_b_a(i), tree_b_b(i));
  if (kept.length > 20000) kept = [];
}

function tree_c_a_a(text) {
  return /(a|b)*c/.test(text);
}

function* tree_c_a() {
  for (let i = 0; i < 20; i++) yield tree_c_a_a('ab'.repeat(i));
}

function tree_c() {
  return [...tree_c_a()];
}

// New code each time.
function tree_d(serial) {
  const name = `tree_d_${serial % 10}`;
  new Function(`
    function ${name}_a() { return [{}, ${serial}]; }
    return function ${name}() { for (let i = 0; i < 300; i++) ${name}_a(); }`)()();
}

function tree() {
  for (let serial = 0; ; serial++) {
    tree_a();
    tree_b(serial);
    tree_c();
    tree_d(serial);
  }
}

if (isMainThread) {
  new Worker(__filename).once('message', () => {
    require('fs').writeSync(1, 'ready\n');
    tree();
  });
} else {
  require('worker_threads').parentPort.postMessage('');
  tree();
}
