// What passes between an engine's thread and its workers: the core's own messages, as bytes, and what
// concerns connections.

import type { Bytes } from './core.js';
import type { Failure } from './errors.js';
import type { ConnectionState, Overflow } from './types.js';

export type Outgoing = string | Bytes;

interface Request {
  url: string;
  headers: Record<string, string>;
  keepAlive: number;
  redirect?: 'error';
}

/** As core/formats/common/event_stream.h has it. */
export interface EventProgress {
  firstId?: string;
  lastId?: string;
  retryMs?: number;
  names: string[];
}

/** A target as core/protocol/target.h returns it, with what JSON cannot hold put back. */
export type CheckedTarget = {
  reconnect?: boolean;
  staleAfter?: number;
  endMark?: 'final' | 'required';
  pingEvery?: number;
  pingMessage?: Outgoing;
  send: Outgoing[];
} & (
  | (Request & { kind: 'websocket'; protocols: string[]; overflow: Overflow })
  | (Request & { kind: 'http'; events: string[] })
  | { kind: 'tcp'; host: string; port: number; keepAlive: number }
  | { kind: 'path'; path: string; follow: boolean }
  | { kind: 'file'; file: Blob }
);

export interface InputAddress {
  id: number;
  stream: number;
}

export interface ConnectRequest {
  id: number;
  /** One for each stream that it feeds. */
  inputs: InputAddress[];
  /** Without one, the worker asks for it before each attempt. */
  target: CheckedTarget | undefined;
  /** Set when a dead worker's connection is taken up. */
  resume: { events: EventProgress | undefined } | undefined;
  keepsOpening: boolean;
}

/** What an engine can ask of a worker's host. All but the first two are for its connections. */
export interface Methods {
  useRegex(args: { regex: WebAssembly.Module }): Promise<void>;
  useCodecs(args: object): Promise<void>;
  connect(args: ConnectRequest): void;
  supplyTarget(args: { id: number; attempt: number; target?: CheckedTarget; failure?: Failure }): void;
  send(args: { id: number; message: Outgoing }): void;
  /** Fails with `CLOSED` if the opening is no longer kept. */
  move(args: { id: number; inputs: InputAddress[] }): Promise<void>;
  /** These two resolve once the rows received are stored. */
  flush(args: { id: number }): Promise<void>;
  disconnect(args: { id: number }): Promise<void>;
}

export type Args<Name extends keyof Methods> = Parameters<Methods[Name]>[0];

export interface EngineSettings {
  workers: number;
  memoryBytes: number | undefined;
}

export interface Start {
  module: WebAssembly.Module;
  /** If the engine has come to need it. */
  regex: WebAssembly.Module | undefined;
  settings: EngineSettings;
  index: number;
}

export interface Call {
  call: number;
  method: keyof Methods;
  args: unknown;
}

export type ToWorker = Start | Call | { bytes: Bytes } | { peer: number; port: MessagePort };

/** A message of the core's, with any result, and buffers that the worker has finished with. */
export interface ToEngine {
  bytes: Bytes;
  attachment: Bytes;
  spares: Bytes[];
}

/** What a worker says unasked about the connection `id`. */
export type Notice = { id: number } & (
  | { notice: 'status'; state: ConnectionState; attempt: number; failure: Failure | null }
  | { notice: 'download' }
  | { notice: 'unmatched'; records: string[] }
  | { notice: 'opening'; text: string }
  | { notice: 'events'; events: EventProgress }
  | { notice: 'warning'; failure: Failure }
  | { notice: 'needTarget'; attempt: number }
);

export type FromWorker = ToEngine | Notice | { call: number; failure?: Failure } | { crash: string };
