// Lists and reads a log's files for the core, as core/protocol/log/log_host.h asks. The core's
// frames are below these calls, so none of them may throw or wait.

import type { BigIntStats } from 'node:fs';
import { describe } from '../errors.js';
import { nodeModule } from '../platform.js';
import { CompressedText } from './compressed-text.js';

const MOST_LINKS = 40;
const NOTHING = new Uint8Array();

function statusOf({ ino, size, mtimeNs }: BigIntStats) {
  return { inode: `${ino}`, size: Number(size), modifiedNs: `${mtimeNs}` };
}

interface Packed {
  text: CompressedText;
  descriptor: number;
  /** How many of the core's files read it. */
  users: number;
}

export class LogHost {
  readonly #fs = nodeModule('node:fs');
  readonly #path = nodeModule('node:path');
  readonly #log: string;
  /** By file. A step that lacks some text is undone, so each keeps its descriptor until a step is not. */
  readonly #packed = new Map<string, Packed>();
  #hasFailed = false;
  #error: unknown;

  constructor(log: string) {
    this.#log = this.#path.resolve(log);
  }

  paths(): { folder: string; name: string }[] {
    const { basename, dirname, resolve } = this.#path;
    const paths = [];
    for (let path: string | undefined = this.#log; path !== undefined && paths.length < MOST_LINKS; ) {
      const at: string = path;
      const folder = this.#tried(() => this.#fs.realpathSync.native(dirname(at))) ?? dirname(at);
      paths.push({ folder: folder === dirname(this.#log) ? '.' : folder, name: basename(at) });
      path = this.#tried(() =>
        this.#fs.lstatSync(at).isSymbolicLink() ? resolve(folder, this.#fs.readlinkSync(at)) : undefined,
      );
    }
    return paths;
  }

  list(folder: string, prefix: string) {
    const names = this.#tried(() => this.#fs.readdirSync(this.#pathOf(folder, ''))) ?? [];
    return names
      .filter((name) => name.startsWith(prefix))
      .flatMap((name) => {
        const stats = this.#tried(() => this.#fs.statSync(this.#pathOf(folder, name), { bigint: true }));
        return stats?.isFile() ? [{ name, ...statusOf(stats) }] : [];
      });
  }

  /** The file, or else why not. */
  open(folder: string, name: string) {
    const fs = this.#fs;
    let descriptor: number;
    try {
      // Opening a pipe would otherwise wait for its writer.
      descriptor = fs.openSync(this.#pathOf(folder, name), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    } catch (error) {
      this.#noteIfOutOfDescriptors(error);
      return describe(error);
    }
    const stats = () => this.#must(() => fs.fstatSync(descriptor, { bigint: true }));
    const close = () => this.#tried(() => fs.closeSync(descriptor));
    const opened = stats();
    if (!opened?.isFile()) {
      close();
      return 'it is not a regular file';
    }
    const key = `${opened.ino} ${opened.size} ${opened.mtimeNs}`;
    let packed: Packed | undefined;
    return {
      status: () => statusOf(stats() ?? opened),
      read: (offset: number, count: number) => this.#read(descriptor, offset, count),
      unzip: (offset: number, count: number) => {
        packed ??= this.#usePacked(key, descriptor);
        const bytes = packed.text.get(offset, count);
        this.#hasFailed ||= !bytes;
        return bytes ?? NOTHING;
      },
      isDamaged: () => packed?.text.isDamaged === true,
      close: () => {
        if (packed) packed.users--;
        if (packed?.descriptor !== descriptor) close();
      },
    };
  }

  takeFailure(): boolean {
    const hasFailed = this.#hasFailed || this.#error !== undefined;
    this.#hasFailed = false;
    return hasFailed;
  }

  /** Follows each step. Throws if a read failed, and says whether the step lacked text that is now at hand. */
  async settle(): Promise<boolean> {
    if (this.#error !== undefined) throw this.#error;
    const lacking = [...this.#packed.values()].filter(({ text }) => text.isLacking);
    for (const { text } of lacking) await text.fetch();
    if (lacking.length === 0) await this.release();
    return lacking.length > 0;
  }

  /** Closes what the core no longer has open. */
  async release(): Promise<void> {
    for (const [key, { text, descriptor, users }] of this.#packed) {
      text.forget();
      if (users > 0) continue;
      this.#packed.delete(key);
      await text.close();
      this.#fs.closeSync(descriptor);
    }
  }

  #usePacked(key: string, descriptor: number): Packed {
    const packed = this.#packed.get(key) ?? { text: new CompressedText(descriptor), descriptor, users: 0 };
    this.#packed.set(key, packed);
    packed.users++;
    return packed;
  }

  #pathOf(folder: string, name: string): string {
    return this.#path.resolve(this.#log, '..', folder, name);
  }

  #read(descriptor: number, offset: number, count: number): Uint8Array {
    const read = () => {
      const length = Math.min(count, Math.max(0, this.#fs.fstatSync(descriptor).size - offset));
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, length && this.#fs.readSync(descriptor, bytes, 0, length, offset));
    };
    return this.#must(read) ?? NOTHING;
  }

  /** For what may well fail, since files come and go. */
  #tried<Result>(act: () => Result): Result | undefined {
    try {
      return act();
    } catch (error) {
      this.#noteIfOutOfDescriptors(error);
      return undefined;
    }
  }

  #must<Result>(act: () => Result): Result | undefined {
    try {
      return act();
    } catch (error) {
      this.#error ??= error;
      return undefined;
    }
  }

  #noteIfOutOfDescriptors(error: unknown): void {
    const { code } = error as NodeJS.ErrnoException;
    this.#hasFailed ||= code === 'EMFILE' || code === 'ENFILE';
  }
}
