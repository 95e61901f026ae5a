// The least that a worker can do with a feed.

self.onmessage = ({ data: url }) => {
  let messages = 0;
  const socket = new WebSocket(url);
  socket.binaryType = 'arraybuffer';
  socket.onmessage = () => messages++;
  socket.onclose = () => self.postMessage({ messages });
};
