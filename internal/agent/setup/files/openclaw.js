// A session's key outlives /new, and is what the gateway's hooks take.
const tell = (name, { sessionKey, workspaceDir }, more) =>
  sessionKey && hook("openclaw", { hook_event_name: name, session_id: sessionKey, cwd: workspaceDir, ...more });

export default {
  id: "rouse",
  name: "Rouse",
  description: "Tells Rouse which session started a job, and offers unread results.",
  register(api) {
    api.on("resolve_exec_env", ({ sessionKey }) => (sessionKey ? { ROUSE_OPENCLAW_SESSION: sessionKey } : {}));
    api.on("session_start", async (_event, context) => {
      await tell("SessionStart", context, { source: "startup" });
    });
    api.on("before_prompt_build", async ({ prompt }, context) => {
      const automatic = context.trigger !== "user" || (context.inputProvenance?.kind ?? "external_user") !== "external_user";
      const added = await tell("UserPromptSubmit", context, { prompt, automatic });
      return added ? { prependContext: added } : undefined;
    });
    api.registerAgentToolResultMiddleware?.(
      async ({ result }, context) => {
        const text = await tell("PostToolUse", context);
        return text ? { result: { ...result, content: [...result.content, { type: "text", text }] } } : undefined;
      },
      { runtimes: ["openclaw"] },
    );
    api.on("agent_end", async ({ error, messages }, context) => {
      // A turn that the model's API refused counts as a success, and only its last message shows the error.
      const died = error || messages?.at(-1)?.stopReason === "error";
      await tell(died ? "StopFailure" : "Stop", context, died ? { error: "api_error" } : {});
    });
    api.on("session_end", async ({ reason }, context) => {
      if (["new", "reset", "idle", "daily", "deleted"].includes(reason)) await tell("SessionEnd", context, { reason: "clear" });
    });
  },
};
