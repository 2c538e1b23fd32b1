// An idle event loop, until a line of input makes it compute for good.
function renderReport() {
  for (let sum = 0; ; ) sum = (sum * 31 + 7) % 1000003;
}

function onRequest() {
  renderReport();
}

process.stdin.on('data', onRequest);
setInterval(() => {}, 20);
setImmediate(() => console.log('ready'));
