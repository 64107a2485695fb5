import { symlinkSync } from "node:fs";
import { joinSession } from "@github/copilot-sdk/extension";

// Copilot CLI runs this as a process of its own for each session. Its hooks tell Rouse of all else.
const session = await joinSession({});
const { socket } = listen("copilot", async (path, { text }) => {
  if (path === "/status") return [200, "open"];
  await session.send({ prompt: text });
  return [200, ""];
});
const link = join(session.workspacePath, "rouse.sock");
rmSync(link, { force: true });
symlinkSync(socket, link);
// Without this, the signal would end the process before it has removed its socket.
process.on("SIGTERM", () => process.exit());

// No hook tells of a turn that has died.
session.on("session.error", ({ agentId }) => {
  if (!agentId) hook("copilot", { hook_event_name: "StopFailure", session_id: session.sessionId, error: "api_error" });
});
