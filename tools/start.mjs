import { main, ToolError } from './process.mjs';
import { buildPackage, buildPage } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

main(async () => {
  const port = Number(process.env.PORT || 8080);
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    throw new ToolError('PORT must be from 0 to 65535.');
  const env = toolchain();
  buildPackage(env);
  buildPage(env);
  // Loaded late, since it needs a package that was only just installed.
  const { serveDemo } = await import('./demo-server.mjs');
  const { url } = await serveDemo(port).catch((error) => {
    throw error.code === 'EADDRINUSE'
      ? new ToolError(`Port ${port} is taken. Set PORT to another, or to 0 for a free one.`)
      : error;
  });
  console.log(`Millrace is running at ${url}/`);
});
