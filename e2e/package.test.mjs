// The package in Chromium, from a plain static server under a strict policy.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { lines } from '../tests/support/engines.mjs';
import { Random } from '../tests/support/random.mjs';
import { closedPort, webSocketFeed } from '../tests/support/servers.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

/** Opens a page that has `engine`, with two workers, and `stream`. */
async function pageWithStream(t, options, route) {
  const site = await serveFolders(
    { '/dist/': join(root, 'dist'), '/': join(root, 'e2e', 'blank') },
    { route },
  );
  t.after(site.close);
  const page = await openPage(t, site.url);
  await page.evaluate(async (given) => {
    const { SplitEngine } = await import('/dist/index.js');
    globalThis.engine = new SplitEngine({ workers: 2 });
    globalThis.stream = await engine.streamAsync(given);
  }, options);
  return page;
}

const NUMBERS = { format: 'ndjson', columns: { n: 'number' } };

test('two workers on two WebSockets take a million rows, and the window has the right totals', async (t) => {
  const random = new Random(1);
  const totals = new Map(
    ['AMER', 'APAC', 'EMEA'].map((region) => [region, { region, n: 0, revenue: 0, top: 0 }]),
  );
  const order = (ts) => {
    const row = {
      ts,
      cust: random.below(50_000),
      price: random.below(4000) / 4,
      region: random.pick([...totals.keys()]),
    };
    const total = totals.get(row.region);
    if (ts >= 200_000)
      Object.assign(total, {
        n: total.n + 1,
        revenue: total.revenue + row.price,
        top: Math.max(total.top, row.price),
      });
    return JSON.stringify(row);
  };
  const url = await webSocketFeed(t, async (_, socket) => {
    for (let first = 0; first < 500_000; first += 1000)
      await new Promise((sent) =>
        socket.send(
          lines(1000, (i) => order(first + i)),
          sent,
        ),
      );
    socket.close(1000);
  });

  const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
  const page = await pageWithStream(t, { format: 'ndjson', columns, timeColumn: 'ts', keepRows: 250_000 });
  const { rows, stats, isolated } = await page.evaluate(async (address) => {
    const live = await stream.windowAsync({
      by: 'region',
      every: '1s',
      last: '5m',
      agg: { n: 'count()', revenue: 'sum(price)', top: 'max(price)' },
    });
    await Promise.all([0, 1].map(async (worker) => (await stream.connect(worker, { url: address })).done));
    return { stats: await stream.flushAsync(), rows: await live.readAsync(), isolated: crossOriginIsolated };
  }, url);
  assert.deepEqual(rows, [...totals.values()]);
  assert.deepEqual(
    [stats.perWorker.map(({ rowsIn }) => rowsIn), stats.rows, stats.badLines, isolated],
    [[500_000, 500_000], 250_000, 0, false],
  );
});

test("two workers on their own WebSockets keep an ASOF join, and no row passes through the page's thread", async (t) => {
  const ROWS = 200_000;
  const feed = (offset) =>
    webSocketFeed(t, async (_, socket) => {
      const row = (i) =>
        JSON.stringify({ t: 1_700_000_000_000 + 2 * i + offset, symbol: `S${i % 200}`, price: i + offset });
      for (let first = 0; first < ROWS; first += 1000)
        await new Promise((sent) =>
          socket.send(
            lines(1000, (i) => row(first + i)),
            sent,
          ),
        );
      socket.close(1000);
    });
  const page = await pageWithStream(t, NUMBERS);
  const { rows, stats, perWorker, bytes } = await page.evaluate(
    async (urls) => {
      let bytes = 0;
      const sizeOf = (data) =>
        data?.byteLength ??
        (typeof data === 'object' && data
          ? Object.values(data).reduce((sum, each) => sum + sizeOf(each), 0)
          : String(data).length);
      globalThis.Worker = class extends Worker {
        constructor(...args) {
          super(...args);
          this.addEventListener('message', ({ data }) => {
            bytes += sizeOf(data);
          });
        }
      };
      const counted = new engine.constructor({ workers: 2 });
      const options = {
        columns: { t: 'date', symbol: 'category', price: 'number' },
        keepRows: 0,
        lateness: '1h',
      };
      const streams = [
        await counted.streamAsync({ name: 'trades', ...options }),
        await counted.streamAsync({ name: 'quotes', ...options }),
      ];
      const view = await counted.liveAsync(
        'SELECT count(*) AS n, sum(a.price - b.price) AS gap FROM trades a ASOF JOIN quotes b USING (symbol, t)',
      );
      const connections = [
        await streams[0].connect({ url: urls[0] }),
        await streams[1].connect({ url: urls[1] }),
      ];
      await Promise.all(connections.map(({ done }) => done));
      const perWorker = [];
      for (const each of streams)
        perWorker.push((await each.endAsync()).perWorker.map(({ rowsIn }) => rowsIn));
      return { rows: await view.readAsync(), stats: await view.statsAsync(), perWorker, bytes };
    },
    [await feed(1), await feed(0)],
  );
  assert.deepEqual([rows, stats.late, stats.pending], [[{ n: ROWS, gap: ROWS }], 0, 0]);
  assert.deepEqual(perWorker.sort(), [
    [0, ROWS],
    [ROWS, 0],
  ]);
  // Only reports come that way, and the rows of either feed would take 20 bytes each.
  assert.ok(bytes > 0 && bytes < 4 * ROWS, `${bytes} bytes`);
});

// Browsers without WebSocketStream take another path, which a worker script without it stands in for.
const withoutWebSocketStream = (request, response) =>
  request.url === '/dist/worker.js' &&
  response
    .writeHead(200, { 'content-type': 'text/javascript' })
    .end("import './worker.js?real'; delete self.WebSocketStream;");

for (const [kind, route] of [['WebSocketStream'], ['WebSocket', withoutWebSocketStream]]) {
  test(`a ${kind} takes text and bytes, and subscribes again after a drop`, async (t) => {
    const url = await webSocketFeed(t, (count, socket) =>
      socket.on('message', (message) => {
        socket.send(`${message}`);
        socket.send(Buffer.from('{"n":10,"é":0}'));
        socket.close(count === 1 ? 1011 : 1000);
      }),
    );
    const page = await pageWithStream(t, NUMBERS, route);
    const [sum, errors, refusal] = await page.evaluate(
      async ([address, absent]) => {
        await (await stream.connect(1, { url: address, send: { n: 1 } })).done;
        return [
          await stream.sumAsync('n'),
          (await stream.statsAsync()).errors,
          await stream.connect(0, { url: absent }).catch(({ code }) => code),
        ];
      },
      [url, `ws://127.0.0.1:${await closedPort()}`],
    );
    assert.deepEqual([sum, errors.length, refusal], [22, 1, 'CONNECT_FAILED']);
    assert.match(errors[0].message, /1011/);
    assert.equal(
      await page.workers()[0].evaluate(() => 'WebSocketStream' in self),
      kind === 'WebSocketStream',
    );
  });
}

test('Parquet is written, and read from a File and by ranges, and no codec is fetched before it is needed', async (t) => {
  const [fetched, ranges] = [[], []];
  let parquet;
  const route = (request, response) => {
    fetched.push(request.url);
    if (request.url !== '/n.parquet') return false;
    const [, first, last] = /(\d+)-(\d+)/.exec(request.headers.range);
    ranges.push(last - first + 1);
    const headers = { 'content-range': `bytes ${first}-${last}/${parquet.length}` };
    return response.writeHead(206, headers).end(parquet.subarray(+first, +last + 1));
  };
  const page = await pageWithStream(t, {}, route);
  const random = new Random(1);
  const text = lines(
    20_000,
    (n) => `{"n":${n},"a":${random.next()},"b":${random.next()},"c":${random.next()}}`,
  );
  assert.ok(!fetched.some((url) => /zstd|blocks/.test(url)));
  const written = await page.evaluate(async (packed) => {
    await (await stream.connect({ file: new Blob([Uint8Array.fromBase64(packed)]) })).done;
    globalThis.written = await stream.toParquetAsync();
    return globalThis.written.toBase64();
  }, zstdCompressSync(text).toString('base64'));
  parquet = Buffer.from(written, 'base64');
  const sums = await page.evaluate(() => {
    const targets = [{ file: new File([globalThis.written], 'n') }, { url: `${location.origin}/n.parquet` }];
    return Promise.all(
      targets.map(async (target) => {
        const copy = await engine.streamAsync({ columns: { n: 'number' } });
        await (await copy.connect(target)).done;
        return copy.sumAsync('n');
      }),
    );
  });
  assert.deepEqual(sums, Array(2).fill((19_999 * 20_000) / 2));
  assert.ok(ranges.reduce((sum, bytes) => sum + bytes) < parquet.length / 2);
});

test('blobs, bodies, events and pushes, and refusals of what a browser lacks', async (t) => {
  const text = lines(1000, (n) => `{"n":${n}}`);
  const route = (request, response) => {
    if (request.url === '/body') return response.end(text);
    if (request.url !== '/events') return false;
    if (request.headers['last-event-id'] === '1') return response.writeHead(204).end();
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end('id: 1\ndata: {"n":500}\n\n');
  };
  const page = await pageWithStream(t, NUMBERS, route);
  const [sum, refusals] = await page.evaluate(
    async ([plain, zipped]) => {
      const targets = [
        { file: new File([plain], 'feed') },
        { file: new Blob([Uint8Array.from(zipped)]) },
        { url: `${location.origin}/body` },
        { url: `${location.origin}/events` },
      ];
      for (const target of targets) await (await stream.connect(0, target)).done;
      await stream.push(plain);
      const refused = [{ port: 1 }, { path: 'feed' }].map((target) =>
        stream.connect(0, target).catch(({ code, message }) => `${code}: ${message}`),
      );
      return [await stream.sumAsync('n'), await Promise.all(refused)];
    },
    [text, [...gzipSync(text)]],
  );
  assert.equal(sum, 4 * 499_500 + 500);
  assert.match(refusals.join('\n'), /^UNSUPPORTED.*TCP.*\nUNSUPPORTED.*path/);
});

test('a page answers SQL in a time zone, and fetches RE2 only for a regular expression', async (t) => {
  const page = await pageWithStream(t, { ...NUMBERS, name: 'numbers' });
  const ask = (text) =>
    page.evaluate(async (sql) => {
      const table = await engine.sqlAsync(sql, { timeZone: 'Asia/Kathmandu' });
      const fetched = performance
        .getEntriesByType('resource')
        .filter(({ name }) => name.includes('regex-module'));
      return [table.toRows()[0].answer, fetched.length];
    }, text);
  await page.evaluate(() => stream.push('{"n":0}\n{"n":12}\n'));
  assert.deepEqual(
    await ask("SELECT min(to_timestamp(n))::VARCHAR AS answer FROM numbers WHERE 'a' LIKE '_'"),
    ['1970-01-01 05:30:00+05:30', 0],
  );
  assert.deepEqual(
    await ask("SELECT sum(n) AS answer FROM numbers WHERE regexp_matches(n::VARCHAR, '^1')"),
    [12, 1],
  );
});

test('a Web Worker that is terminated is replaced', async (t) => {
  const page = await pageWithStream(t, NUMBERS);
  const { rows, lostRows } = await page.evaluate(async () => {
    await stream.push('{"n":1}\n');
    await stream.flushAsync();
    engine.workers[0].terminate();
    await stream.push('{"n":2}\n{"n":3}\n');
    return stream.flushAsync();
  });
  assert.deepEqual([rows, lostRows], [2, 1]);
});

test('a page encodes and reads frames, and is refused an Emitter by name', async (t) => {
  const columns = { n: 'number', k: 'category' };
  const page = await pageWithStream(t, { format: 'vectro', columns });
  const [batches, refusal] = await page.evaluate(async (given) => {
    const { BatchEncoder, Emitter, FrameReader } = await import('/dist/index.js');
    const encoder = await BatchEncoder.create({ columns: given });
    const file = new Blob([encoder.schema(), encoder.encode({ n: [1, 2], k: ['é', null] }), encoder.end()]);
    await (await stream.connect(1, { file })).done;
    const read = [];
    const reader = await FrameReader.create({ onBatch: ({ n, k }) => read.push([...n], k) });
    reader.push(await stream.toArrowAsync());
    return [
      read,
      await Emitter.listen({ port: 0, columns: given }).catch(({ code, message }) => `${code} ${message}`),
    ];
  }, columns);
  assert.deepEqual(batches, [
    [1, 2],
    ['é', null],
  ]);
  assert.match(refusal, /^UNSUPPORTED an Emitter/);
});

test('Web Workers share memoryBytes, however much is dealt ahead', async (t) => {
  const page = await pageWithStream(t, NUMBERS);
  const memoryBytes = 16 << 20;
  const stats = await page.evaluate(
    async ([limit, options]) => {
      const small = new engine.constructor({ workers: 3, memoryBytes: limit });
      const full = await small.streamAsync(options);
      await Promise.allSettled([full.push('{"n":1}\n'.repeat(6_000_000)), full.flushAsync()]);
      return full.statsAsync();
    },
    [memoryBytes, NUMBERS],
  );
  assert.equal(stats.rows + stats.droppedBytes / 8, 6_000_000);
  assert.ok(
    stats.memoryBytes >= memoryBytes && stats.memoryBytes < 1.4 * memoryBytes,
    `${stats.memoryBytes}`,
  );
});
