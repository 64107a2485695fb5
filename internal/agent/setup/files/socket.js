import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

// listen serves the worker's two questions, /status and /wake. answer gives a status and a text.
function listen(agent, answer) {
  // Only the owner can enter a folder from mkdtemp.
  const folder = mkdtempSync(join(tmpdir(), "rouse-"));
  const socket = join(folder, `${agent}.sock`);
  const server = createServer(async (request, response) => {
    const [status, text] = await json(request)
      .then((body) => answer(request.url, body))
      .catch((error) => [500, String(error)]);
    response.writeHead(status).end(text);
  });
  server.on("error", () => {}).listen(socket).unref();
  const close = () => {
    process.off("exit", close);
    server.close();
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", close);
  return { socket, close };
}

