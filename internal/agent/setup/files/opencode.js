export const Rouse = async ({ client, directory }) => {
  // Each session's agent and model, which a wake must not change.
  const settings = new Map();
  // The session last prompted, which is the one that the window shows.
  let shown;
  const waking = new Set();
  // The sessions whose turn has met an error. OpenCode ends such a turn like any other.
  const failed = new Set();

  // A sub-agent's session ends with its errand, so its jobs belong to the session above.
  async function root(id) {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? root(parent) : id;
  }

  async function answer(path, { session, text }) {
    if (!settings.has(session)) return [404, "this OpenCode does not have that session"];
    if (path === "/status") {
      if (windowed() && shown !== session) return [200, "replaced"];
      const state = (await client.session.status()).data?.[session]?.type ?? "idle";
      return [200, state === "idle" ? "open" : "busy"];
    }
    waking.add(text);
    const body = { ...settings.get(session), parts: [{ type: "text", text }] };
    const { response } = await client.session.promptAsync({ path: { id: session }, body });
    return [response.ok ? 200 : response.status, response.statusText];
  }

  const { socket, close } = listen("opencode", answer);
  const address = { ROUSE_OPENCODE_SOCKET: socket, ROUSE_OPENCODE_PID: String(process.pid) };
  const tell = (name, session, more) =>
    hook("opencode", { hook_event_name: name, session_id: session, cwd: directory, ...more }, address);

  return {
    dispose: async () => close(),
    "shell.env": async ({ sessionID }, output) => {
      if (sessionID) Object.assign(output.env, address, { ROUSE_OPENCODE_SESSION: await root(sessionID) });
    },
    "chat.message": async ({ sessionID, variant }, { message, parts }) => {
      if ((await root(sessionID)) !== sessionID) return;
      const texts = parts.filter((part) => part.type === "text");
      const prompt = texts.map((part) => part.text).join("\n");
      const automatic = texts.length > 0 && texts.every((part) => part.synthetic);
      const contexts = [];
      if (!settings.has(sessionID)) contexts.push(await tell("SessionStart", sessionID, { source: "startup" }));
      settings.set(sessionID, { agent: message.agent, model: message.model, variant });
      if (!waking.delete(prompt) && !automatic) shown = sessionID;
      contexts.push(await tell("UserPromptSubmit", sessionID, { prompt, automatic }));
      const text = contexts.filter(Boolean).join("\n");
      const id = `${parts.at(-1)?.id ?? "prt_"}rouse`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      // A sub-agent is missing from the settings, and must not take its parent's results. An MCP tool's result has another shape.
      if (!settings.has(sessionID) || typeof result?.output !== "string") return;
      const added = await tell("PostToolUse", sessionID);
      if (added) result.output += `\n\n${added}`;
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.error" && properties.error?.name === "APIError") failed.add(properties.sessionID);
      if (type === "session.idle" && settings.has(properties.sessionID)) {
        const died = failed.delete(properties.sessionID);
        await tell(died ? "StopFailure" : "Stop", properties.sessionID, died ? { error: "api_error" } : {});
      }
      if (type === "session.deleted" && settings.delete(properties.info.id)) {
        await tell("SessionEnd", properties.info.id, { reason: "clear" });
      }
    },
  };
};

// A server has many sessions in view at once; the terminal window has one.
function windowed() {
  return !process.argv.some((arg) => ["serve", "web", "acp"].includes(arg)) && (process.env.OPENCODE_CLIENT ?? "cli") === "cli";
}
