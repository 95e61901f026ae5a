import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { nextEvent } from '../waiting.mjs';

/** A webhook. It keeps the `posts` that it accepts, which it does while its `status` is 200. */
export async function startReceiver(t) {
  const receiver = { status: 200, posts: [], refused: 0 };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (body === undefined) return;
    if (receiver.status === 200) receiver.posts.push({ path: request.url, headers: request.headers, body });
    else receiver.refused++;
    response.writeHead(receiver.status).end();
  });
  t.after(() => server.close().closeAllConnections());
  await nextEvent(server.listen(0, '127.0.0.1'), 'listening');
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  return receiver;
}

/** As a receiver of what comes at least once would: the first of each id. A repeat must be the same. */
export function firstOfEachId(items) {
  const seen = new Map();
  for (const item of items) {
    if (seen.has(item.id) && JSON.stringify(seen.get(item.id)) !== JSON.stringify(item))
      throw new Error(`the id ${item.id} stands for two things`);
    seen.set(item.id, item);
  }
  return [...seen.values()];
}
