// Pi runs this anew for each session.
export default function (pi) {
  let tell, stopListening;
  // Pi ends a turn that has met an error like any other.
  let failed = false;
  const message = (content, display) => ({ customType: "rouse", content, display });

  pi.on("session_start", async ({ reason }, context) => {
    const { sessionManager: sessions, cwd } = context;
    const session = sessions.getSessionId();
    const { socket, close } = listen("pi", (path, { session: wanted, text }) => {
      if (wanted !== session) return [404, "this Pi does not have that session"];
      if (path === "/status") return [200, context.isIdle() ? "open" : "busy"];
      pi.sendMessage(message(text, true), { triggerTurn: true });
      return [200, ""];
    });
    stopListening = close;
    Object.assign(process.env, { ROUSE_PI_SOCKET: socket, ROUSE_PI_SESSION: session, ROUSE_PI_PID: String(process.pid) });
    const identity = { PI_SESSION_ID: session, PI_SESSION_FILE: sessions.getSessionFile() ?? "" };
    tell = (name, more) => hook("pi", { hook_event_name: name, session_id: session, cwd, ...more }, identity);
    // A session that is opened from the command line has the reason "startup" too.
    const reopened = reason !== "fork" && sessions.getEntries().some((entry) => entry.type === "message");
    await tell("SessionStart", { source: reopened ? "resume" : "startup" });
  });

  pi.on("before_agent_start", async (event) => {
    const automatic = event.messageType === "custom";
    const prompt = automatic ? JSON.stringify(event.message.content) : event.prompt;
    const added = await tell("UserPromptSubmit", { prompt, automatic });
    return added ? { message: message(added, false) } : undefined;
  });

  pi.on("tool_result", async ({ content, parentToolCallId }) => {
    // The model does not see the result of a call that a script has made.
    const added = !parentToolCallId && (await tell("PostToolUse"));
    return added ? { content: [...content, { type: "text", text: added }] } : undefined;
  });

  pi.on("agent_end", ({ messages }) => {
    failed = messages.at(-1)?.stopReason === "error";
  });
  pi.on("agent_settled", async () => {
    await (failed ? tell("StopFailure", { error: "api_error" }) : tell("Stop"));
  });

  pi.on("session_shutdown", async ({ reason }) => {
    stopListening?.();
    if (reason !== "reload") await tell?.("SessionEnd", { reason: reason === "new" ? "clear" : reason });
  });
}
