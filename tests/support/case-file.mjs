// Reads and runs the files in tests/cases. See the README there for their syntax.

import assert from 'node:assert/strict';
import { runInThisContext } from 'node:vm';

const literal = (text) => runInThisContext(`(${text || '{}'})`);

function cell(text) {
  if (/^-?Infinity$/.test(text)) return Number(text);
  if (/^-?\d+n$/.test(text)) return BigInt(text.slice(0, -1));
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function inputBytes(text) {
  const parts = text
    .split(/(<[0-9A-F]{2}>)/)
    .map((part, index) => (index % 2 ? Buffer.from(part.slice(1, 3), 'hex') : Buffer.from(part)));
  return Buffer.concat(parts);
}

/** Gives `{ title, steps }` for each case. A step's `expected` holds the lines that follow it. */
export function parseCases(text) {
  const cases = [];
  for (const line of text.split('\n')) {
    const [, word, rest] = /^(\S*) ?(.*)$/s.exec(line);
    const steps = cases.at(-1)?.steps;
    if (word === '==') {
      cases.push({ title: rest, steps: [] });
    } else if (word === '|' || word === '|.') {
      if (steps.at(-1).verb !== 'input') steps.push({ verb: 'input', text: '', expected: [] });
      steps.at(-1).text += word === '|' ? `${rest}\n` : rest;
    } else if (word === '=' || word === '!') {
      steps.at(-1)[word === '=' ? 'expected' : 'errors'] ??= [];
      steps.at(-1)[word === '=' ? 'expected' : 'errors'].push(rest);
    } else if (word !== '' && word !== '#') {
      steps.push({ verb: word, text: rest, expected: [] });
    }
  }
  return cases;
}

function checkRows(rows, [heading = '', ...lines]) {
  const cells = (line) => line.trim().split(/\s{2,}/);
  const names = cells(heading);
  assert.deepEqual(
    rows.map(Object.entries),
    lines.map((line) => cells(line).map((text, index) => [names[index], cell(text)])),
  );
}

function checkSome(actual, expected) {
  for (const [name, value] of Object.entries(expected)) assert.deepEqual(actual[name], value, name);
}

/** `cut` turns an input's bytes into pushes. Without it, inputs are cut only at each ¦. */
export async function runCase(rig, { steps }, cut) {
  let stream;
  let read;
  const verbs = {
    stream: async (text) => {
      stream = await rig.stream(literal(text));
    },
    events: async (text) => {
      stream = await rig.stream(literal(text), { events: true });
    },
    now: (text) => {
      rig.now = literal(text);
    },
    input: async (text) => {
      const marked = text.split('¦').map(inputBytes);
      for (const bytes of cut ? cut(Buffer.concat(marked)) : marked) await stream.push(bytes);
    },
    repeat: (text) => verbs.input(literal(text)),
    pause: () => stream.push('', { edge: 'pause' }),
    end: () => stream.end(),
    cut: () => stream.push('', { edge: 'cut' }),
    window: async (text) => {
      read = await stream.window(literal(text));
    },
    query: async (text, expected) => checkRows(await stream.query(literal(text)), expected),
    read: async (text, expected) => checkRows((await read(literal(text))).rows, expected),
    eval: async (text, [expected]) =>
      assert.deepEqual((await stream.query({ by: { value: text } }))[0].value, cell(expected)),
    stats: async (text) => checkSome(await stream.stats(), literal(text)),
    span: async (text) => checkSome(await read(), literal(text)),
    sample: async (text) => assert.match((await stream.stats()).samples.at(-1).reason, new RegExp(text)),
  };
  rig.now = 0;
  for (const { verb, text, expected, errors } of steps) {
    const step = async () => verbs[verb](text, expected);
    const [, code, words] = /^(\S+) (.*)/.exec(errors?.[0]) ?? [];
    await (errors ? assert.rejects(step, { code, message: new RegExp(words) }) : step()).catch((cause) => {
      throw new Error(`at "${verb} ${text.slice(0, 80)}": ${cause.message}`);
    });
  }
  await stream?.close();
}
