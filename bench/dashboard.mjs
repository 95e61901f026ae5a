// Twelve panels in Chromium: their frames beside an idle page's, and a click beside one query.

import { feedOf } from './browser.mjs';
import { openChromium } from './chromium.mjs';
import { median, milliseconds, rate, share, times } from './measure.mjs';

export async function* dashboard() {
  yield ['Measure', 'Against', 'Theirs', 'Ours', 'Ratio'];
  const chromium = await openChromium();
  const { bytes } = feedOf(1000, 1);
  const flatOut = async (webSocket, tcpSocket) => {
    while (webSocket.readyState === webSocket.OPEN)
      await new Promise((resolve) => tcpSocket.write(bytes, resolve));
  };
  const runs = [];
  for (let round = 0; round < 3; round++) runs.push(await chromium.run('dashboardFrames', flatOut));
  const of = (name) => median(runs.map((run) => run[name]));
  yield [
    `The 99th-percentile frame, at ${rate(of('rows'), of('ms'))}`,
    'An idle page',
    milliseconds(of('idle')),
    milliseconds(of('busy')),
    share(of('busy') / of('idle')),
  ];

  const million = (_, tcpSocket) => tcpSocket.write(Buffer.concat(Array(10).fill(bytes)));
  const { click, query } = await chromium.run('dashboardClick', million);
  yield [
    'A click filters a million rows in all panels',
    "One panel's query",
    milliseconds(query),
    milliseconds(click),
    times(click / query),
  ];
  await chromium.close();
}
