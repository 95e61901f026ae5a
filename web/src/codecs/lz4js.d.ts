// The package has no types of its own. Each gives the length of its output.
declare module 'lz4js' {
  const lz4: {
    decompressBlock(from: Uint8Array, to: Uint8Array, start: number, length: number, toStart: number): number;
    decompressFrame(from: Uint8Array, to: Uint8Array): number;
  };
  export default lz4;
}
