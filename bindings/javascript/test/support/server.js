import { once } from "node:events";
import { createServer } from "node:http";

/** Starts a loopback server that closes at the end of the test `context`, and returns its origin. */
export async function startServer(context, handleRequest) {
  const server = createServer(handleRequest).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
