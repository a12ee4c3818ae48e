// Tells Gapreel what OpenCode does. `gapreel hooks install opencode` writes this file anew.
//
// Events are sent one at a time while the agent works on, so each says when it happened. The agent
// waits only if its first call, or its exit, would overtake them.
import { spawn } from "node:child_process";

const GAPREEL_HOOK = [];

const PATIENCE_MS = 10_000;

// The user's, the project's and a run's copy may all be loaded. One listens, and the widest is run.
const copies = (globalThis[Symbol.for("gapreel.hooks")] ??= new WeakMap());
const isOfRun = (word) => word.startsWith("GAPREEL_SESSION=");
const reach = (words) => words.includes("--always") + 2 * words.some(isOfRun);

function deliver([program, ...words], payload) {
  return new Promise((done) => {
    const stdio = ["pipe", "ignore", "ignore"];
    // Detached, so that Ctrl-C for the agent does not take the last events with it.
    const options = { stdio, detached: true, windowsHide: true };
    const hook = spawn(program, [...words, "--patient"], options);
    hook.on("error", done).on("close", done);
    hook.stdin.on("error", () => {}).end(payload);
    setTimeout(done, 2 * PATIENCE_MS).unref();
  }).catch(() => {});
}

function patiently(promise) {
  return Promise.race([promise, new Promise((done) => setTimeout(done, PATIENCE_MS).unref())]);
}

// OpenCode would fail the prompt or the call with whatever a hook throws.
function harmless(hook) {
  return async (...given) => {
    try {
      await hook(...given);
    } catch {}
  };
}

export const Gapreel = async ({ client, directory }) => {
  for (const name of Object.keys(process.env)) {
    if (name.startsWith("Npm_Config_")) delete process.env[name];
  }
  const first = copies.get(client);
  if (first) {
    if (reach(GAPREEL_HOOK) > reach(first.command)) first.command = GAPREEL_HOOK;
    return {};
  }
  const own = { command: GAPREEL_HOOK };
  copies.set(client, own);

  const launches = new Map(); // A subagent's session, and the `task` that it works for.
  const sessions = new Map();
  const calls = new Set();
  let queue = Promise.resolve();
  let prompted;

  function send(id, hook_event_name, fields = {}) {
    let session_id = id;
    while (launches.has(session_id)) session_id = launches.get(session_id).sessionID;
    const payload = JSON.stringify({
      hook_event_name,
      session_id,
      agent_id: launches.get(id)?.id,
      cwd: directory,
      epoch_ms: Date.now(),
      used: sessions.get(id)?.used.splice(0),
      ...fields,
    });
    queue = queue.then(() => deliver(own.command, payload));
  }

  function session(id) {
    if (!sessions.has(id)) {
      sessions.set(id, { used: [] });
      if (!launches.has(id)) send(id, "SessionStart");
    }
    return sessions.get(id);
  }

  function hearCall({ id, sessionID, tool, state }) {
    const { status, input, output, error, metadata, time } = state;
    if (status === "pending" || time?.compacted) return;
    if (tool === "task" && metadata?.sessionId && metadata.sessionId !== sessionID) {
      launches.set(metadata.sessionId, { id, sessionID });
    }
    Object.assign(session(sessionID), { isBusy: true, words: undefined });
    const call = { tool_name: tool, tool_input: input, tool_use_id: id };
    if (!calls.has(id)) send(sessionID, "PreToolUse", { ...call, epoch_ms: time?.start });
    calls.add(id);
    if (status === "running") return;
    calls.delete(id);
    const { exit, exists, background, interrupted } = metadata ?? {};
    const facts = { exit, exists, background, interrupted, output: error && metadata?.output };
    const tool_response = { status, output, error, metadata: facts };
    send(sessionID, "PostToolUse", { ...call, tool_response, epoch_ms: time?.end });
  }

  function hearPart(part) {
    if (part.type === "tool") return hearCall(part);
    const known = sessions.get(part.sessionID);
    if (part.type === "step-finish") {
      known?.used.push({ id: part.id, tokens: part.tokens, cost: part.cost });
    } else if (known && part.type === "text" && part.time?.end && !part.synthetic) {
      if (part.messageID !== known.summary && part.text.trim()) known.words = part.text;
    }
  }

  function endTurn(id) {
    const known = sessions.get(id);
    if (!known?.isBusy) return;
    const { error, words } = known;
    Object.assign(known, { isBusy: false, error: undefined, words: undefined });
    if (launches.has(id)) send(id, "SubagentStop", { last_assistant_message: words });
    else if (!error) send(id, "Stop", { last_assistant_message: words });
    else if (error.name === "MessageAbortedError") send(id, "Interrupt");
    else send(id, "StopFailure", { error: error.data?.message ?? error.name });
  }

  return {
    "chat.message": harmless(({ sessionID }, { parts }) => {
      session(sessionID).isBusy = true;
      if (launches.has(sessionID)) return send(sessionID, "SubagentStart");
      const typed = parts.filter((part) => !part.synthetic).map((part) => part.text ?? part.prompt);
      send(sessionID, "UserPromptSubmit", { prompt: typed.filter(Boolean).join("\n") });
      prompted = patiently(queue);
    }),
    // Gapreel looks at the files as it hears the prompt. The model has usually taken longer.
    "tool.execute.before": harmless(() => prompted),
    event: harmless(({ event: { type, properties } }) => {
      const { sessionID, info } = properties;
      const known = sessions.get(sessionID);
      if (type === "message.part.updated") hearPart(properties.part);
      else if (type === "session.idle") endTurn(sessionID);
      else if (type === "session.created" && info.parentID) {
        launches.set(info.id, { id: info.id, sessionID: info.parentID });
      } else if (known && type === "session.error") known.error = properties.error;
      else if (known && type === "message.updated" && info.role === "assistant") {
        if (info.summary) known.summary = info.id;
        if (info.finish && !info.error) known.error = undefined; // It has gone on from that.
      }
    }),
    dispose: harmless(() => {
      for (const id of sessions.keys()) if (!launches.has(id)) send(id, "SessionEnd");
      sessions.clear();
      return patiently(queue);
    }),
  };
};
