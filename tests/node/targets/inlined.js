// Blocks below functions that were inlined. Its argument picks the compiler: Function or Maglev.
const fs = require('fs');

function block(now) {
  if (!now) return;
  fs.writeSync(1, 'ready\n');
  fs.readSync(0, Buffer.alloc(1));
}

const inner = (now) => block(now);
const left = (now) => inner(now);
const right = (now) => inner(now);

function outer(now) {
  left(false);
  right(now);
  left(false);
}

%NeverOptimizeFunction(block);
for (const each of [inner, left, right, outer]) %PrepareFunctionForOptimization(each);
for (let i = 0; i < 10; i++) outer(false);
eval(`%Optimize${process.argv[2]}OnNextCall(outer)`);
outer(false);
outer(true);
