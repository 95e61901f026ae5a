export type ErrorCode =
  | 'BAD_OPTION'
  | 'BAD_EXPRESSION'
  | 'BAD_INPUT'
  | 'UNSUPPORTED'
  | 'LIMIT_EXCEEDED'
  | 'CONNECT_FAILED'
  | 'WORKER_DIED'
  | 'CANCELLED'
  | 'CLOSED'
  | 'FORBIDDEN'
  | 'CURSOR_GAP'
  | 'CURSOR_BUSY'
  | 'JOURNAL_FAILED'
  | 'JOURNAL_DAMAGED'
  | 'ASYNC_CANCELLED'
  | 'ASYNC_TIMEOUT'
  | 'ASYNC_LIMIT_EXCEEDED'
  | 'ASYNC_CLEANUP_GRACE_EXCEEDED'
  | 'ASYNC_STREAM_CLAIMED'
  | 'ASYNC_STREAM_OVERFLOW'
  | 'ASYNC_STREAM_TIMEOUT'
  | 'ASYNC_STREAM_SCHEMA'
  | 'ASYNC_STREAM_NO_CLEANUP'
  | 'ASYNC_STREAM_PROVIDER_GONE'
  | 'ASYNC_STREAM_PERMISSION'
  | 'ASYNC_STREAM_HTTP'
  | 'ASYNC_STREAM_WEBSOCKET'
  | 'ASYNC_STREAM_BYTE_LIMIT';

/** An error as plain data, which can cross between threads. */
export interface Failure {
  code: ErrorCode;
  message: string;
  position?: number;
  lost?: { first: number; last: number };
  memoryFull?: true;
}

/** Every failure of Millrace. The message names the cause and, where there is one, the remedy. */
export class MillraceError extends Error {
  override readonly name = 'MillraceError';
  readonly code: ErrorCode;
  /** For `BAD_EXPRESSION`: the number of characters before the fault. */
  declare readonly position?: number;
  /** For `CURSOR_GAP`: the events that are no longer kept, both included. */
  declare readonly lost?: { first: number; last: number };
  /** For `LIMIT_EXCEEDED`: the stream is full, and takes input again once there is room. */
  declare readonly memoryFull?: true;
  /** From a flow or a scope: what else failed while it was cleaning up. */
  declare readonly cleanupErrors?: readonly unknown[];

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { position?: number | undefined }) {
    super(message, options);
    this.code = code;
    if (options?.position !== undefined) this.position = options.position;
  }
}

export function fromFailure({ code, message, position, lost, memoryFull }: Failure): MillraceError {
  return Object.assign(
    new MillraceError(code, message, { position }),
    lost && { lost },
    memoryFull && { memoryFull },
  );
}

export function toFailure({ code, message, position, memoryFull }: MillraceError): Failure {
  return { code, message, ...(position !== undefined && { position }), ...(memoryFull && { memoryFull }) };
}

export function closedError(what: string): MillraceError {
  return new MillraceError('CLOSED', `this ${what} is closed`);
}

/** The most specific message that something thrown has to offer. */
export function describe(error: unknown): string {
  if (!(error instanceof Error))
    return typeof error === 'object' ? 'something that is not an Error' : String(error);
  const inner = error instanceof AggregateError ? error.errors[0] : error.cause;
  return inner instanceof Error ? describe(inner) : error.message || error.name;
}

/** For a promise whose failure is reported elsewhere, or no longer matters. */
export function ignore(): void {}
