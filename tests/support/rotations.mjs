// Ways in which logs are rotated, each with its right outcome, for whatever follows a log.
//
// A case begins once the first lines of app.log have been read. Its `steps` then come one by one,
// each while the follower is stopped, and once it has caught up with the one before. Every line
// that is written must be read once, except those written by `lose`, which need a `gap`.

import {
  appendFileSync,
  closeSync,
  copyFileSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';

const LOG = 'app.log';
const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/** A log's folder. Each line has a number of its own, `n`. */
export class LogFolder {
  /** The lines that must be read. */
  expected = [];
  #next = 0;

  constructor(folder, format = 'ndjson') {
    this.folder = folder;
    this.format = format;
  }

  path(name = LOG) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  lines(count, areExpected = true) {
    const numbers = Array.from({ length: count }, () => this.#next++);
    if (areExpected) this.expected = this.expected.concat(numbers);
    return numbers.map((n) => (this.format === 'csv' ? `${n},x\n` : `{"n":${n}}\n`)).join('');
  }

  #append(name, text) {
    const isEmpty = !statSync(this.path(name), { throwIfNoEntry: false })?.size;
    appendFileSync(this.path(name), this.format === 'csv' && isEmpty ? `n,x\n${text}` : text);
    return this;
  }

  write(name = LOG, count = 3) {
    return this.#append(name, this.lines(count));
  }

  /** Lines that must not be read, or cannot be. */
  lose(name = LOG, count = 3) {
    return this.#append(name, this.lines(count, false));
  }

  move(to, from = LOG) {
    renameSync(this.path(from), this.path(to));
    return this;
  }

  copy(to, from = LOG) {
    copyFileSync(this.path(from), this.path(to));
    return this;
  }

  truncate(name = LOG, length = 0) {
    truncateSync(this.path(name), length);
    return this;
  }

  remove(name = LOG) {
    rmSync(this.path(name));
    return this;
  }

  link(target) {
    symlinkSync(target, this.path('link'));
    return this.move(LOG, 'link');
  }

  /** With `keepsTime`, as the gzip program and logrotate do it. */
  compress(name, { keepsTime = true, suffix = '.gz', pack = gzipSync } = {}) {
    const { atimeMs, mtimeMs } = statSync(this.path(name));
    writeFileSync(this.path(name + suffix), pack(readFileSync(this.path(name))));
    if (keepsTime) utimesSync(this.path(name + suffix), atimeMs / 1000, mtimeMs / 1000);
    return this.remove(name);
  }
}

const twice = (older, newer) => (log) => log.write().move(older).write().move(newer).write();

export const ROTATIONS = {
  renamed: { steps: [(log) => log.write().move('app.log.1').write()] },
  'renamed to anything': { steps: [(log) => log.write().move('yesterday').write()] },
  'copied and truncated': { steps: [(log) => log.write().copy('app.log.1').truncate().write(LOG, 50)] },
  'copied and truncated twice, with a header': {
    format: 'csv',
    steps: [(log) => log.write().copy('app.log.2').truncate().write().copy('app.log.1').truncate().write()],
  },
  'copied and truncated in the middle of a line': {
    steps: [
      (log) => {
        const line = log.lines(1);
        appendFileSync(log.path(), line.slice(0, 4));
        appendFileSync(log.copy('app.log.1').truncate().path(), line.slice(4));
      },
    ],
  },
  'copied, truncated and compressed': {
    steps: [(log) => log.write(LOG, 40_000).copy('app.log.1').truncate().compress('app.log.1').write()],
  },
  'truncated after more was read than had been copied': {
    steps: [(log) => log.copy('app.log.1').write(), (log) => log.truncate().write()],
    gap: /truncated or removed/,
  },
  'truncated under a writer that does not append': {
    steps: [
      (log) => {
        const { size } = statSync(log.write().path());
        const descriptor = openSync(log.copy('app.log.1').truncate().path(), 'r+');
        writeSync(descriptor, log.lines(3), size);
        closeSync(descriptor);
      },
    ],
  },
  'truncated with no copy': {
    steps: [(log) => log.lose().truncate().write()],
    gap: /truncated or removed/,
  },
  'copied and not truncated': {
    steps: [(log) => log.write().copy('app.log.1').write(), (log) => log.move('app.log.2').write()],
  },

  'written to after it was renamed': {
    steps: [(log) => log.move('app.log.1').write().write('app.log.1')],
  },
  'written to after it was left': {
    steps: [(log) => log.move('app.log.1').write(), (log) => log.write('app.log.1')],
  },
  'written to after it was left, with the same header': {
    format: 'csv',
    steps: [(log) => log.move('app.log.1').write(), (log) => log.write('app.log.1').write()],
  },
  'written to after it was left, and compressed': {
    steps: [(log) => log.move('app.log.1').write(), (log) => log.write('app.log.1').compress('app.log.1')],
  },
  'written to after it was left, with another header': {
    format: 'csv',
    steps: [
      (log) => {
        writeFileSync(log.move('app.log.1').path(), 'n,y\n');
        log.write();
      },
      (log) => log.lose('app.log.1'),
    ],
    gap: /added to 'app\.log\.1' after it was rotated/,
  },

  'twice, as app.log.1': { steps: [twice('app.log.2', 'app.log.1')] },
  'twice, as app.1.log': { steps: [twice('app.2.log', 'app.1.log')] },
  'twice, as app-1.log': { steps: [twice('app-1.log', 'app-2.log')] },
  'twice, as app-TIME.log': {
    steps: [twice('app-2026-01-31T10-00-00.000.log', 'app-2026-01-31T11-00-00.000.log')],
  },
  'twice, and compressed': {
    steps: [(log) => twice('app.log.2', 'app.log.1')(log).compress('app.log.2').compress('app.log.1')],
  },
  'twice, and compressed by what keeps no time': {
    format: 'csv',
    steps: [
      (log) =>
        twice(
          'app-20260130.log',
          'app-20260131.log',
        )(log)
          .compress('app-20260130.log', { keepsTime: false })
          .compress('app-20260131.log', { keepsTime: false }),
    ],
  },
  'files that were read, or were older, are compressed later': {
    start: (log) => log.lose('app.log.1').write(),
    steps: [
      (log) => log.move('app.log.2', 'app.log.1').move('app.log.1').write(),
      (log) =>
        log
          .move('app.log.3', 'app.log.2')
          .move('app.log.2', 'app.log.1')
          .compress('app.log.3', { keepsTime: false })
          .compress('app.log.2', { keepsTime: false })
          .move('app.log.1')
          .write(),
    ],
  },
  'one between is being compressed': {
    steps: [
      (log) => {
        const whole = gzipSync(readFileSync(twice('app.log.2', 'app.log.1')(log).path('app.log.1')));
        writeFileSync(log.path('app.log.1.gz'), whole.subarray(0, -9));
      },
    ],
  },
  'one between is compressed with zstd': {
    steps: [
      (log) =>
        log
          .move('app.log.2')
          .lose('app.log.1')
          .compress('app.log.1', { suffix: '.zst', pack: (text) => Buffer.concat([ZSTD_MAGIC, text]) })
          .write(),
    ],
    gap: /lines of 'app\.log\.1\.zst' may be missing/,
  },
  'one between is damaged': {
    steps: [
      (log) =>
        log
          .move('app.log.2')
          .lose('app.log.1')
          .compress('app.log.1', { pack: (text) => gzipSync(text).subarray(0, 12) })
          .write(),
    ],
    gap: /'app\.log\.1\.gz'.* damaged/,
    badLines: 1,
  },
  'one between is deleted': {
    steps: [
      (log) => log.write().move('app.log.3').lose('app.log.2').remove('app.log.2').write('app.log.1').write(),
    ],
    gap: /number 2 is gone/,
  },

  'a link to a file that is rotated in another folder': {
    start: (log) => log.write('pod/0.log').link('pod/0.log'),
    steps: [
      (log) =>
        log
          .write()
          .move('pod/0.log.20260131-100000', 'pod/0.log')
          .write('pod/0.log.20260131-110000')
          .compress('pod/0.log.20260131-100000')
          .write(),
    ],
  },
  'a link that moves from day to day, among the logs of another writer': {
    start: (log) => log.lose('web1-20260128.txt').write('web1-20260129.txt').link('web1-20260129.txt'),
    steps: [
      (log) =>
        log.write().write('web1-20260130.txt').lose('web2-20260130.txt').link('web1-20260131.txt').write(),
    ],
  },
  'a link that moves to another folder': {
    start: (log) => log.write('a/out.log').link('a/out.log'),
    steps: [(log) => log.write().write('b/out.log').link('b/out.log')],
  },
  'among the logs of other writers': {
    steps: [
      (log) =>
        log
          .lose('app-1.log')
          .lose('app-errors.log')
          .lose('app2.log.1')
          .lose('app.8080.log')
          .move('app.log.1')
          .write(),
    ],
  },

  'replaced by a longer copy of itself': { steps: [(log) => log.copy('new').write('new').move(LOG, 'new')] },
  'replaced by a longer copy of itself, with a backup': {
    format: 'csv',
    steps: [(log) => log.copy('new').write('new').move('app.log~').move(LOG, 'new')],
  },
  'emptied, and later written afresh with more': {
    steps: [
      (log) => log.copy('kept').truncate(),
      (log) => writeFileSync(log.path(), readFileSync(log.write('kept').path('kept'))),
    ],
  },
  'removed, and later put back with more': {
    steps: [(log) => log.copy('kept').remove(), (log) => log.write('kept').move(LOG, 'kept')],
  },
};
