// Lists folders for the core, as core/protocol/log/glob.h asks. The core's frames are below these
// calls, so none of them may throw or wait.

import { nodeModule } from '../platform.js';

function tried<Result>(act: () => Result, otherwise: Result): Result {
  try {
    return act();
  } catch {
    return otherwise;
  }
}

export class FolderHost {
  readonly #fs = nodeModule('node:fs');

  list(folder: string) {
    return tried(() => this.#fs.readdirSync(folder || '.', { withFileTypes: true }), []).flatMap((entry) => {
      const { name } = entry;
      const isLink = entry.isSymbolicLink();
      const target = isLink ? tried(() => this.#fs.statSync(folder + name), undefined) : entry;
      return target?.isFile() || target?.isDirectory()
        ? [{ name, isLink, isFolder: target.isDirectory() }]
        : [];
    });
  }

  head(path: string, count: number): Uint8Array {
    const read = () => {
      const descriptor = this.#fs.openSync(path, this.#fs.constants.O_RDONLY | this.#fs.constants.O_NONBLOCK);
      try {
        const bytes = new Uint8Array(count);
        return bytes.subarray(0, this.#fs.readSync(descriptor, bytes, 0, count, 0));
      } finally {
        this.#fs.closeSync(descriptor);
      }
    };
    return tried(read, new Uint8Array());
  }

  inode(path: string): string {
    return tried(() => `${this.#fs.statSync(path, { bigint: true }).ino}`, '');
  }
}
