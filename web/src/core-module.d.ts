// What Emscripten builds from wasm/bridge.cc.

export interface Rpc {
  reserve(id: number, count: number): number;
  call(request: string): string;
  outputAddress(): number;
  outputSize(): number;
  flowsAddress(): number;
  commandAddress(): number;
}

export interface CoreModule {
  Rpc: new () => Rpc;
  /** Replaced whenever the memory grows. */
  HEAPU8: Uint8Array<ArrayBuffer>;
  _flowTell(
    machine: number,
    what: number,
    subject: number,
    step: number,
    job: number,
    number: number,
  ): number;
  _flowNext(machine: number): number;
}

export default function createModule(options: {
  instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): object;
}): Promise<CoreModule>;
