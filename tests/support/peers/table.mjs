// Peers that misbehave, and what must come of each, on every surface.
//
//   serve(t, taken)  starts it, and gives { target, env?, check?(surface) }. `taken(count)` resolves once
//                    a cut can no longer cost that many rows: a browser drops what it has not handed over
//   rows             the values of `n` that must be stored, each once
//   fails, badLines  by default, false and 0
//   reports          what the user must be told. Without it, nothing
//   stream           options beyond the usual
//   live             it needs reconnecting, so the command is `watch` and not `query`
//   not              surfaces that lack the feature

import assert from 'node:assert/strict';
import { deflateSync, gzipSync } from 'node:zlib';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { tcpFeed, webSocketFeed } from '../servers.mjs';
import {
  abruptTlsSite,
  cut,
  events,
  range,
  record,
  records,
  sendFile,
  site,
  startEvents,
  tlsSite,
  tunnelTo,
} from './mocks.mjs';

const ALL = range(1, 1000);
const BODY = records(1, 1000);
const MEMBERS = Buffer.concat([gzipSync(records(1, 400)), gzipSync(records(401, 1000))]);
const LOSS = /lost|aborted|network error|closed|terminated/;
const ARROW = { format: 'arrow' };

const arrow = (first, last) =>
  tableToIPC(tableFromArrays({ n: Float64Array.from(range(first, last)) }), 'stream');

const body = (bytes, headers) => (t) =>
  site(t, (_, _request, response) => response.writeHead(200, headers).end(bytes));
const socket = (handler) => async (t) => ({ target: { url: await webSocketFeed(t, handler) } });

const messages = (all, code) =>
  socket((_, peer) => {
    for (const message of all) peer.send(message);
    peer.close(code);
  });

/** `check` is given the headers of each request. */
function watched(serve, check) {
  return async (...given) => {
    const peer = await serve(...given);
    return { ...peer, check: (surface) => check(peer.requests, surface) };
  };
}

/** Sends `text` once, and has no content for a client that comes back. */
const eventsOnce = (text, target) => async (t) => {
  const peer = await site(t, (count, _, response) =>
    count === 1 ? startEvents(response).end(`retry: 10\n${text}`) : response.writeHead(204).end(),
  );
  return { ...peer, target: { ...peer.target, ...target } };
};

const changedTo = (later) => ({
  serve: (t, taken) =>
    site(t, (count, request, response) =>
      count === 1
        ? sendFile(request, response, BODY, {
            tag: '"a"',
            until: records(1, 900).length,
            taken: () => taken(900),
          })
        : response.writeHead(later ? 200 : 204, { etag: '"b"' }).end(later),
    ),
  rows: range(1, 900),
  fails: true,
  reports: /changed while it was being downloaded/,
});

const proxied = (scheme, exempt) => ({
  serve: async (t) => {
    const { port, env } = await tlsSite(t);
    const { address, heads } = await tunnelTo(t, port);
    const asked = new RegExp(`^CONNECT 127.0.0.1:${port} .*authorization: Basic ${btoa('me:pw')}`, 'is');
    return {
      target: { url: `${scheme}://127.0.0.1:${port}/` },
      env: {
        ...env,
        https_proxy: '',
        no_proxy: '',
        HTTPS_PROXY: `http://me:pw@${address}`,
        NO_PROXY: exempt,
      },
      check: () => assert.match(heads.join(), exempt === '127.0.0.1' ? /^$/ : asked),
    };
  },
  rows: [1],
  not: ['browser'],
});

const NAMED = `data: ${record(1)}\n\nevent: ping\ndata: ${record(90)}\n\nevent: add\ndata: ${record(2)}\n\nevent: delete\ndata: ${record(91)}\n\n`;

const DOWNLOADS = {
  'a download that ends is asked for once': {
    serve: watched(
      (t) => site(t, (_, request, response) => sendFile(request, response, BODY)),
      (requests) => {
        assert.equal(requests.length, 1);
        assert.match(requests[0].accept, /^text\/event-stream/);
      },
    ),
    rows: ALL,
  },
  'a body with no length is not read twice': {
    serve: body(BODY, { 'transfer-encoding': 'chunked' }),
    rows: ALL,
  },
  'a download that is cut twice resumes by Range': {
    serve: watched(
      (t) =>
        site(t, (count, request, response) =>
          sendFile(request, response, BODY, { tag: '"a"', until: [4500, 9001][count - 1] }),
        ),
      (requests, surface) =>
        assert.deepEqual(
          requests.map((headers) => headers.range),
          surface === 'browser' ? Array(3).fill(undefined) : [undefined, 'bytes=4500-', 'bytes=9001-'],
        ),
    ),
    rows: ALL,
    reports: LOSS,
  },
  'a download that has only a date resumes by that': {
    serve: watched(
      (t) =>
        site(t, (count, request, response) =>
          sendFile(request, response, BODY, { tag: new Date(0).toUTCString(), until: [4500][count - 1] }),
        ),
      ([, second]) => assert.equal(second.range, 'bytes=4500-'),
    ),
    rows: ALL,
    reports: LOSS,
    not: ['browser'],
  },
  'with no Range, what a CSV had given is passed over': {
    serve: (t) =>
      site(t, (count, request, response) =>
        sendFile(request, response, Buffer.from(`n\n${range(1, 3000).join('\n')}`), {
          until: [9000, 5000][count - 1],
        }),
      ),
    stream: { format: 'csv' },
    rows: range(1, 3000),
    reports: LOSS,
  },
  'a gzip download is cut': {
    serve: (t) =>
      site(t, (count, request, response) =>
        sendFile(request, response, MEMBERS, { tag: '"a"', until: [MEMBERS.length - 300][count - 1] }),
      ),
    rows: ALL,
    reports: LOSS,
  },
  'a server sends the wrong range': {
    serve: (t) =>
      site(t, (count, request, response) => {
        if (request.headers.range) request.headers.range = 'bytes=4000-';
        sendFile(request, response, BODY, { tag: '"a"', until: [4500][count - 1] });
      }),
    rows: ALL,
    reports: LOSS,
  },
  'a download that is cut changes at its start': changedTo(records(2001, 3000)),
  'a download that is cut changes further on': changedTo(
    Buffer.concat([records(1, 500), records(2501, 3000)]),
  ),
  'a download that is cut becomes shorter': changedTo(records(1, 10)),
  'a download that is cut then has no content': changedTo(),
  'a live body is cut, and goes on with other records': {
    serve: (t, taken) =>
      site(t, (count, _, response) => {
        if (count === 1) return cut(response, `${records(1, 3)}{"n":`, () => taken(3));
        response.write('{"');
        response.end(records(4, 6).subarray(2));
      }),
    live: true,
    rows: range(1, 6),
    badLines: 1,
    reports: /not the one read before/,
  },
  'HTTPS with no length ends without close_notify': {
    serve: (t) => abruptTlsSite(t, 'HTTP/1.1 200 OK\r\n\r\nn\n1\n2\n3'),
    stream: { format: 'csv' },
    rows: [1, 2],
    badLines: 1,
    reports: /unverified/,
    not: ['browser'],
  },
  'gzip has several members, and a line feed after the last': {
    serve: body(Buffer.concat([MEMBERS, Buffer.from('\n')])),
    rows: ALL,
  },
  'gzip lacks its last bytes': {
    serve: body(MEMBERS.subarray(0, -3)),
    rows: ALL,
    fails: true,
    reports: /cut short/,
  },
  'the Content-Encoding is deflate': {
    serve: body(deflateSync(BODY), { 'content-encoding': 'deflate' }),
    rows: ALL,
  },
  'a gzip file is sent gzipped': {
    serve: body(gzipSync(MEMBERS), { 'content-encoding': 'gzip' }),
    rows: ALL,
  },
  'the Content-Encoding is unknown': {
    serve: body(BODY, { 'content-encoding': 'compress' }),
    rows: [],
    fails: true,
    reports: /Content-Encoding 'compress'/,
    not: ['browser'],
  },
  'a body holds several Arrow streams': {
    serve: body(Buffer.concat([arrow(1, 3), arrow(4, 6)])),
    stream: ARROW,
    rows: range(1, 6),
  },
  '103 comes first, and a redirect has dots': {
    serve: (t) =>
      site(t, (_, { url }, response) => {
        response.writeEarlyHints({ link: '</>; rel=help' });
        if (url === '/a/c') return response.end(BODY);
        response.writeHead(302, { location: url === '/' ? '/a/b/moved' : '../c' }).end();
      }),
    rows: ALL,
  },
  'an address has a user and a password': {
    serve: async (t) => {
      const { target, requests } = await body(BODY)(t);
      return {
        target: { url: target.url.replace('//', '//me:p%40ss@') },
        check: () => assert.equal(requests[0].authorization, `Basic ${btoa('me:p@ss')}`),
      };
    },
    rows: ALL,
  },
  'Retry-After is waited for': {
    serve: watched(
      (t) =>
        site(t, (count, request, response) =>
          count === 2
            ? response.writeHead(503, { 'retry-after': '2' }).end()
            : sendFile(request, response, BODY, { until: [4500][count - 1] }),
        ),
      // No load can make a wait shorter.
      (requests) => assert.ok(requests[2].at - requests[1].at > 1900),
    ),
    rows: ALL,
    reports: /503/,
  },
  'HTTPS_PROXY is used': proxied('https', 'localhost'),
  'HTTPS_PROXY is used for a WebSocket': proxied('wss', 'localhost'),
  'NO_PROXY is heeded': proxied('https', '127.0.0.1'),
  'a certificate is not trusted': {
    serve: async (t) => ({ target: { url: `https://127.0.0.1:${(await tlsSite(t)).port}/` } }),
    rows: [],
    fails: true,
    reports: /self-signed/,
    not: ['browser'],
  },
};

/** Gives three events after the client's last, and cuts each connection, until there have been nine. */
const resumable = (taken) => (_, request, response) => {
  const last = Number(request.headers['last-event-id'] ?? 0);
  if (last === 9) return response.writeHead(204).end();
  cut(startEvents(response), `retry: 10\n${events(last + 1, last + 3)}`, () => taken(last + 3));
};

const EVENT_STREAMS = {
  'an event stream is cut, and at last has no content': {
    serve: watched(
      (t, taken) => site(t, resumable(taken)),
      (requests) =>
        assert.deepEqual(
          requests.map((headers) => headers['last-event-id']),
          [undefined, '3', '6', '9'],
        ),
    ),
    live: true,
    rows: range(1, 9),
    reports: LOSS,
  },
  'its origin answers no preflight': {
    serve: (t, taken) => site(t, resumable(taken), { preflight: false }),
    live: true,
    rows: range(1, 9),
    reports: LOSS,
  },
  'it is behind a redirect to another origin': {
    serve: async (t, taken) => {
      const { target } = await site(t, resumable(taken));
      return site(t, (_, _request, response) => response.writeHead(307, { location: target.url }).end());
    },
    live: true,
    rows: range(1, 9),
    reports: LOSS,
  },
  'an empty id is not sent back, and `retry` is waited for': {
    serve: watched(
      eventsOnce(`${events(1, 1)}retry: 1000\nid\ndata: ${record(2)}\n\n`),
      ([first, second]) => {
        assert.deepEqual([second['last-event-id'], second.accept], [undefined, 'text/event-stream']);
        assert.ok(second.at - first.at > 900);
      },
    ),
    live: true,
    rows: [1, 2],
  },
  'events have several names': {
    serve: eventsOnce(NAMED),
    rows: [1, 2, 90, 91],
    reports: /named 'message' and 'ping'/,
  },
  '`events` picks by name': { serve: eventsOnce(NAMED, { events: ['message', 'add'] }), rows: [1, 2] },
  '#event is a column': {
    serve: eventsOnce(NAMED),
    stream: {
      columns: { n: 'number', '#event': 'category' },
      where: "`#event` == 'message' || `#event` == 'delete'",
    },
    rows: [1, 91],
  },
  '#event is a column of each row in an event': {
    serve: eventsOnce(
      `event: a\ndata: {"all":[${record(1)},${record(2)}]}\n\ndata: {"all":[${record(3)}]}\n\n`,
    ),
    stream: { rows: 'all[]', columns: { n: 'number', '#event': 'category' }, where: "`#event` == 'a'" },
    rows: [1, 2],
  },
};

const SOCKETS = {
  'a WebSocket closes with no code': { serve: messages([record(1), record(2)]), rows: [1, 2] },
  'a WebSocket is dropped, and then closes with 1008': {
    serve: socket((count, peer) => {
      peer.send(record(count));
      peer.close([1012, 1008][count - 1]);
    }),
    live: true,
    rows: [1, 2],
    fails: true,
    reports: /1008/,
  },
  'each message is a whole Arrow stream': {
    serve: messages(
      range(0, 4).map((i) => arrow(3 * i + 1, 3 * i + 3)),
      1000,
    ),
    stream: ARROW,
    rows: range(1, 15),
  },
  'some messages are gzip, and one only starts so': {
    serve: messages(
      [gzipSync(records(1, 2)), record(3), gzipSync(record(4)), Buffer.of(0x1f, 0x8b, 1)],
      1000,
    ),
    rows: range(1, 4),
    badLines: 1,
  },
  'a WebSocket is redirected, and its headers stay with their origin': {
    serve: async (t) => {
      const keys = [];
      const location = await webSocketFeed(t, (_, peer, request) => {
        keys.push(request.headers['x-key']);
        peer.send(record(1), () => peer.close(1000));
      });
      const { target } = await site(t, (_, request, response) => {
        keys.push(request.headers['x-key']);
        response.writeHead(302, { location }).end();
      });
      return {
        target: { url: target.url.replace('http', 'ws'), headers: { 'X-Key': 'k' } },
        check: () => assert.deepEqual(keys, ['k', undefined]),
      };
    },
    rows: [1],
    not: ['browser'],
  },
  "a WebSocket's peer vanishes": {
    serve: async (t) => {
      const url = await webSocketFeed(t, (count, peer) => {
        peer.send(record(count));
        if (count === 1) peer.pause();
        else peer.close(1008);
      });
      return { target: { url, keepAlive: 250 } };
    },
    live: true,
    rows: [1, 2],
    fails: true,
    reports: /answers no pings/,
    not: ['browser', 'command'],
  },
  'a quiet peer that answers pings is kept': {
    serve: async (t) => {
      let pings = 0;
      const url = await webSocketFeed(t, (_, peer) =>
        peer.on('ping', () => ++pings === 4 && peer.send(record(1), () => peer.close(1000))),
      );
      return { target: { url, keepAlive: 250 } };
    },
    rows: [1],
    not: ['browser', 'command'],
  },
  "a peer's pings count as life": {
    serve: async (t) => {
      const url = await webSocketFeed(t, (_, peer) => {
        const until = performance.now() + 2500;
        peer.on('pong', () => {
          if (performance.now() < until) setTimeout(() => peer.ping(), 20);
          else peer.send(record(1), () => peer.close(1000));
        });
        peer.ping();
      });
      return { target: { url, staleAfter: '2s' } };
    },
    rows: [1],
    not: ['browser', 'command'],
  },
  'Arrow over TCP has two streams, and ends between frames': {
    serve: async (t) => {
      const bytes = Buffer.concat([arrow(1, 3), arrow(4, 6).subarray(0, -8)]);
      return { target: { port: await tcpFeed(t, (_, peer) => peer.end(bytes)) } };
    },
    stream: ARROW,
    rows: range(1, 6),
    not: ['browser'],
  },
};

const PEERS = { ...DOWNLOADS, ...EVENT_STREAMS, ...SOCKETS };

/**
 * Makes a test of each peer. `read(t, { target, env, options, live })` gives { rows, failed, badLines, reports },
 * and may leave out what its surface does not show.
 */
export function testPeers(test, surface, read, taken = () => {}) {
  for (const [name, peer] of Object.entries(PEERS)) {
    if (peer.not?.includes(surface)) continue;
    test(`${surface}: ${name}`, async (t) => {
      const { target, env, check } = await peer.serve(t, taken);
      const options = { format: 'ndjson', columns: { n: 'number' }, ...peer.stream };
      const { rows, failed, badLines, reports } = await read(t, { target, env, options, live: peer.live });
      assert.equal(failed, peer.fails ?? false, reports);
      if (rows)
        assert.deepEqual(
          rows.map(({ n }) => n).sort((a, b) => a - b),
          peer.rows,
        );
      assert.equal(badLines, peer.badLines ?? 0, reports);
      assert.match(reports.trim(), peer.reports ?? /^$/);
      check?.(surface);
    });
  }
}
