// Text from HTTP, files and WebSockets, behind the host's authority.

import { asBytes, encoder } from '../chunks.js';
import { describe, type ErrorCode, ignore, MillraceError } from '../errors.js';
import { NORMAL_CLOSURE, shown } from '../net.js';
import type { AuthorizationRequest } from './api.js';
import type { Owner } from './lifetime.js';
import type { HostLimits } from './protocol.js';
import { checkAuthority, permissionError } from './services.js';
import type { Port, Source } from './source.js';
import { callbackSource, iteratorOpener } from './sources.js';
import type { ByteSource, StreamHostServices, WebSocketLike } from './types.js';

const NO_STATUS = 1005;
const LONGEST_CHARACTER = 4;

/** Checks now, and gives the function that checks again and then hands over the service. */
function guard<Name extends keyof StreamHostServices>(
  scope: Owner,
  name: Name,
  kind: AuthorizationRequest['kind'],
  reference: string,
) {
  const check = (phase: 'build' | 'open') => {
    checkAuthority({ kind, reference, context: { scope, phase } });
    const service = scope.lifetime.hostState.services?.[name];
    if (!service) throw permissionError(`the host was not given the service '${name}'`);
    return service as NonNullable<StreamHostServices[Name]>;
  };
  check('build');
  return () => check('open');
}

function checkedUrl(given: string | URL, scheme: 'http' | 'ws'): string {
  const url = URL.canParse(given, globalThis.location?.href)
    ? new URL(given, globalThis.location?.href)
    : undefined;
  if (
    !url ||
    (typeof given !== 'string' && !(given instanceof URL)) ||
    ![`${scheme}:`, `${scheme}s:`].includes(url.protocol)
  )
    throw new MillraceError('BAD_OPTION', `the url must start with ${scheme}:// or ${scheme}s://`);
  if (url.username || url.password)
    throw new MillraceError('BAD_OPTION', 'the url must not hold credentials, since none are sent');
  return URL.canParse(given) ? String(given) : url.href;
}

function byteLimit(what: string, name: 'chunkBytes' | 'streamBytes', limits: HostLimits): MillraceError {
  return new MillraceError(
    'ASYNC_STREAM_BYTE_LIMIT',
    `${what} passes limits.${name}, of ${limits[name]} bytes`,
  );
}

function decodeStrictly(decoder: TextDecoder, bytes: Uint8Array | undefined, stream: boolean): string {
  try {
    return decoder.decode(bytes, { stream });
  } catch (cause) {
    throw new MillraceError('BAD_INPUT', 'the text is not valid UTF-8', { cause });
  }
}

const failure = (code: ErrorCode, place: string) => (cause: unknown) =>
  cause instanceof MillraceError ? cause : new MillraceError(code, `${place}: ${describe(cause)}`, { cause });

/** Bytes as strict UTF-8, cut to size. */
class TextSource implements Source {
  readonly #limits: HostLimits;
  readonly #open: (signal: AbortSignal) => Promise<ByteSource>;
  readonly #explain: (cause: unknown) => MillraceError;
  readonly #controller = new AbortController();
  readonly #decoder = new TextDecoder('utf-8', { fatal: true });
  #reads: Iterator<unknown> | AsyncIterator<unknown> | undefined;
  #finished = false;
  #rest: Uint8Array = new Uint8Array();
  #total = 0;
  #mayBeInCharacter = false;

  constructor(
    limits: HostLimits,
    open: (signal: AbortSignal) => Promise<ByteSource>,
    explain: (cause: unknown) => MillraceError,
  ) {
    this.#limits = limits;
    this.#open = open;
    this.#explain = explain;
  }

  pull(port: Port): void {
    this.#next().then(
      (text) => (text === undefined ? port.end() : port.emit(text)),
      (cause) => port.fail(this.#explain(cause)),
    );
  }

  /** The reader goes first, since an abort would make its cancel fail. */
  close(): unknown {
    if (this.#finished) return undefined;
    try {
      return this.#reads?.return?.();
    } finally {
      this.#controller.abort();
    }
  }

  async #next(): Promise<string | undefined> {
    this.#reads ??= await this.#begin();
    while (!this.#controller.signal.aborted) {
      if (this.#rest.length > 0) {
        const text = this.#decodeSome();
        if (text !== '') return text;
        continue;
      }
      const { done, value } = await Promise.resolve(this.#reads.next()).catch((error) => {
        this.#finished = true;
        throw error;
      });
      this.#finished = Boolean(done);
      if (done) return decodeStrictly(this.#decoder, undefined, false) || undefined;
      const bytes = asBytes(value);
      if (!bytes) throw new MillraceError('BAD_INPUT', `a service must give bytes, not a ${typeof value}`);
      this.#rest = bytes;
    }
    return undefined;
  }

  async #begin(): Promise<Iterator<unknown> | AsyncIterator<unknown>> {
    const opened = await this.#open(this.#controller.signal);
    const reads = iteratorOpener(
      opened instanceof Blob ? opened.stream() : asBytes(opened) ? [opened] : opened,
    )?.open();
    if (!reads)
      throw new MillraceError(
        'BAD_INPUT',
        'a service must give a ReadableStream, a Blob or an iterable of bytes',
      );
    if (this.#controller.signal.aborted) await reads.return?.();
    return reads;
  }

  #decodeSome(): string {
    const { chunkBytes, streamBytes } = this.#limits;
    if (this.#total === streamBytes) throw byteLimit('the text', 'streamBytes', this.#limits);
    const room = Math.max(1, chunkBytes - (this.#mayBeInCharacter ? LONGEST_CHARACTER - 1 : 0));
    const bytes = this.#rest.subarray(0, Math.min(room, streamBytes - this.#total));
    this.#rest = this.#rest.subarray(bytes.length);
    this.#total += bytes.length;
    this.#mayBeInCharacter = (bytes.at(-1) as number) >= 0x80;
    return decodeStrictly(this.#decoder, bytes, true);
  }
}

export function httpSource(scope: Owner, given: string | URL): Source {
  const url = checkedUrl(given, 'http');
  const service = guard(scope, 'fetch', 'http', url);
  const open = async (signal: AbortSignal) => {
    const response = await service()(url, { signal, redirect: 'manual', credentials: 'omit' });
    if (response.ok && !response.redirected) return response.body ?? [];
    response.body?.cancel().catch(ignore);
    const redirects =
      response.redirected ||
      response.type === 'opaqueredirect' ||
      (response.status >= 300 && response.status < 400);
    const answer = `${response.status ? `status ${response.status}` : 'a hidden status'}${redirects ? ', a redirect, which is not followed' : ''}`;
    throw new MillraceError('ASYNC_STREAM_HTTP', `${shown(url)} answered with ${answer}`);
  };
  return new TextSource(scope.lifetime.hostState.limits, open, failure('ASYNC_STREAM_HTTP', shown(url)));
}

export function fileSource(scope: Owner, path: string): Source {
  if (typeof path !== 'string' || path === '')
    throw new MillraceError('BAD_OPTION', 'fileStream() needs a path');
  const service = guard(scope, 'openFile', 'file', path);
  return new TextSource(
    scope.lifetime.hostState.limits,
    async (signal) => service()(path, { signal }),
    failure('CONNECT_FAILED', path),
  );
}

export function webSocketSource(scope: Owner, given: string | URL): Source {
  const url = checkedUrl(given, 'ws');
  const service = guard(scope, 'createWebSocket', 'websocket', url);
  const { limits } = scope.lifetime.hostState;
  const explain = failure('ASYNC_STREAM_WEBSOCKET', shown(url));
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let total = 0;

  const textOf = (data: unknown): string => {
    const bytes =
      typeof data === 'string' ? encoder.encode(data.slice(0, limits.chunkBytes + 1)) : asBytes(data);
    if (!bytes) throw new Error('it sent a Blob, though array buffers were asked for');
    if (bytes.length > limits.chunkBytes) throw byteLimit('a message', 'chunkBytes', limits);
    total += bytes.length;
    if (total > limits.streamBytes) throw byteLimit('the text', 'streamBytes', limits);
    return typeof data === 'string' ? data : decodeStrictly(decoder, bytes, false);
  };

  return callbackSource<string>(({ emit, end, fail }) => {
    const explained = (act: () => unknown) => {
      try {
        act();
      } catch (cause) {
        fail(explain(cause));
      }
    };
    const listeners = {
      message: ({ data }: MessageEvent) => explained(() => emit(textOf(data))),
      error: ({ error }: ErrorEvent) => fail(explain(error ?? 'the connection failed')),
      close: ({ code = NORMAL_CLOSURE, reason }: CloseEvent) =>
        code === NORMAL_CLOSURE || code === NO_STATUS
          ? end()
          : fail(explain(`it closed with code ${code}${reason ? `: ${reason}` : ''}`)),
    };
    const types = ['message', 'error', 'close'] as const;
    let socket: WebSocketLike | undefined;
    explained(() => {
      socket = service()(url);
      socket.binaryType = 'arraybuffer';
      for (const type of types) socket.addEventListener(type, listeners[type]);
    });
    return () => {
      for (const type of types) socket?.removeEventListener(type, listeners[type]);
      // One that is closed before it has opened reports that as an error, which Node's `ws` would throw.
      (socket as { on?(type: string, listener: () => void): void } | undefined)?.on?.('error', ignore);
      socket?.close(NORMAL_CLOSURE);
    };
  });
}
