// This profile's tabs, as one connected daemon is told of them and may use them.

const FILMING_LINGERS_MS = 1000;
const LONGEST_MESSAGE = 8 << 20;

/**
 * @typedef {object} Attachment
 * @property {number} tabId
 * @property {number} channel The daemon's name for it, never used again.
 * @property {string} holder
 * @property {string} title
 * @property {boolean} filming
 * @property {number} [fading]
 */

export class Tabs {
  /** @type {Map<number, Attachment>} By tab. */
  attached = new Map();
  /** @type {Map<number, Attachment>} */
  #channels = new Map();
  /** @type {Map<number, number>} */
  #openers = new Map();
  #socket;
  #changed;
  #port;

  /**
   * @param {WebSocket} socket
   * @param {() => void} changed
   */
  constructor(socket, changed) {
    this.#socket = socket;
    this.#changed = changed;
    this.#port = new URL(socket.url).port;
    inTurn(async () => {
      const [tabs, targets] = await Promise.all([chrome.tabs.query({}), targetIds()]);
      for (const tab of tabs) this.#describe(tab, targets);
    });
  }

  /** @param {object} message */
  tell(message) {
    const text = JSON.stringify(message);
    // A longer one would make the daemon hang up. A character takes at most three bytes.
    const fits = text.length * 3 < LONGEST_MESSAGE || new Blob([text]).size < LONGEST_MESSAGE;
    if (fits && this.#socket.readyState === WebSocket.OPEN) this.#socket.send(text);
    return fits;
  }

  /** @param {Order} order */
  obey(order) {
    if (order.type === "cdp") return this.#send(order.channel, order.message);
    return inTurn(() => this.#carryOut(order)).then(
      (outcome) => order.id && this.tell({ type: "answer", id: order.id, ...outcome }),
      (error) => order.id && this.tell({ type: "answer", id: order.id, error: error.message }),
    );
  }

  /**
   * @param {number} tabId
   * @param {number} sourceTabId Not the tab's `openerTabId`, which Ctrl+T sets too.
   */
  opened(tabId, sourceTabId) {
    this.#openers.set(tabId, sourceTabId);
  }

  /** @param {number} tabId */
  report(tabId) {
    return inTurn(() => this.#report(tabId)).catch(() => this.closed(tabId));
  }

  /** @param {number} tabId */
  closed(tabId) {
    this.#openers.delete(tabId);
    this.tell({ type: "closed", tab: tabId });
  }

  /**
   * @param {{tabId: number, sessionId?: string}} source
   * @param {string} method
   * @param {Json} params
   */
  heard({ tabId, sessionId }, method, params) {
    const attachment = this.attached.get(tabId);
    if (!attachment) return;
    // A popup's first request, or going back, can lead to Gapreel's window unjudged.
    const shown =
      (method === "Page.frameNavigated" && params.frame.url) ||
      (method === "Runtime.executionContextCreated" && params.context.origin);
    if (shown && this.#isDaemon(shown)) this.letGo(tabId);
    else {
      const message = { sessionId, method, params };
      this.tell({ type: "cdp", channel: attachment.channel, message });
    }
  }

  /** From this moment nothing reaches the tab or leaves it. @param {number} tabId */
  letGo(tabId) {
    const attachment = this.#drop(tabId);
    if (!attachment) return;
    inTurn(async () => {
      await detach(tabId);
      await this.#report(tabId).catch(() => this.closed(tabId));
      this.tell({ type: "detached", channel: attachment.channel });
    });
  }

  letAllGo() {
    for (const tabId of this.attached.keys()) this.letGo(tabId);
  }

  /** @param {Order} order */
  async #carryOut(order) {
    if (this.#socket.readyState !== WebSocket.OPEN) return {};
    switch (order.type) {
      case "create": {
        const blank = { url: "about:blank" };
        const tab = await chrome.tabs
          .create(blank)
          .catch(async () => (await chrome.windows.create(blank)).tabs[0]);
        await this.#report(tab.id);
        return { tab: tab.id };
      }
      case "close":
        // Not waited for: the page may be asking the user whether to leave.
        chrome.tabs.remove(order.tab).catch(() => {});
        break;
      case "activate":
        await chrome.tabs.update(order.tab, { active: true });
        break;
      case "reload":
        await chrome.tabs.reload(order.tab);
        break;
      case "attach":
        await this.#attach(order.tab, order.channel, order.holder);
        break;
      case "detach": {
        const attachment = this.#channels.get(order.channel);
        if (attachment && this.#drop(attachment.tabId)) await detach(attachment.tabId);
      }
    }
    return {};
  }

  /**
   * @param {number} tabId
   * @param {number} channel
   * @param {string} holder
   */
  async #attach(tabId, channel, holder) {
    const known = this.#channels.get(channel);
    if (known) {
      known.holder = holder;
      this.#changed();
      return;
    }
    // It stops all but the tab's own navigations, which the daemon judges.
    const condition = { tabIds: [tabId], regexFilter: `^[a-z]+://[^/]*:${this.#port}/` };
    const rule = { id: tabId, action: { type: "block" }, condition };
    try {
      await chrome.declarativeNetRequest.updateSessionRules({ addRules: [rule] });
      await chrome.debugger.attach({ tabId }, "1.3");
      const { url, pendingUrl, title } = await chrome.tabs.get(tabId);
      if (this.#isDaemon(url) || this.#isDaemon(pendingUrl)) {
        throw new Error("Gapreel's own window cannot be driven.");
      }
      if (this.#socket.readyState !== WebSocket.OPEN) throw new Error("The daemon has gone.");
      const attachment = { tabId, channel, holder, title, filming: false };
      this.attached.set(tabId, attachment);
      this.#channels.set(channel, attachment);
      this.#changed();
    } catch (error) {
      await detach(tabId);
      throw error;
    }
  }

  /** @param {number} tabId */
  #drop(tabId) {
    const attachment = this.attached.get(tabId);
    if (!attachment) return undefined;
    this.attached.delete(tabId);
    this.#channels.delete(attachment.channel);
    this.#changed();
    return attachment;
  }

  /**
   * @param {number} channel
   * @param {Command} command
   */
  #send(channel, { id, sessionId, method, params }) {
    const attachment = this.#channels.get(channel);
    /** @param {object} outcome */
    const answer = (outcome) =>
      this.tell({ type: "cdp", channel, message: { id, sessionId, ...outcome } });
    /** @param {string} text The protocol's own error, in JSON, or the browser's words. */
    const fail = (text) =>
      answer({ error: text[0] === "{" ? JSON.parse(text) : { code: -32000, message: text } });
    if (!attachment) return fail("The tab was let go.");
    this.#noticeFilming(attachment, method);
    // A callback runs in its order among the events, which a promise need not.
    const target = { tabId: attachment.tabId, sessionId };
    return chrome.debugger.sendCommand(target, method, params, (result = {}) => {
      const error = chrome.runtime.lastError;
      if (error) fail(error.message);
      else if (!answer({ result })) fail("The answer is over the extension's limit of 8 MB.");
    });
  }

  /**
   * From what the browser is really asked to do. Filming restarts often, so its end lingers.
   * @param {Attachment} attachment
   * @param {string} method
   */
  #noticeFilming(attachment, method) {
    if (method !== "Page.startScreencast" && method !== "Page.stopScreencast") return;
    /** @param {boolean} filming */
    const show = (filming) => {
      if (attachment.filming === filming) return;
      attachment.filming = filming;
      this.#changed();
    };
    clearTimeout(attachment.fading);
    if (method === "Page.startScreencast") show(true);
    else attachment.fading = setTimeout(() => show(false), FILMING_LINGERS_MS);
  }

  /** @param {number} tabId */
  async #report(tabId) {
    this.#describe(...(await Promise.all([chrome.tabs.get(tabId), targetIds()])));
  }

  /**
   * @param {BrowserTab} tab
   * @param {Map<number | undefined, string>} targets
   */
  #describe({ id, url: shown, pendingUrl, title }, targets) {
    const [url, target] = [shown || pendingUrl || "about:blank", targets.get(id)];
    if (target)
      this.tell({ type: "tab", tab: id, target, url, title, opener: this.#openers.get(id) });
    const attachment = this.attached.get(id);
    if (attachment && this.#isDaemon(url)) this.letGo(id);
    else if (attachment && attachment.title !== title) {
      attachment.title = title;
      this.#changed();
    }
  }

  /** By the port alone: any name can be made to lead to this machine. */
  #isDaemon(url = "") {
    return URL.parse(url)?.port === this.#port;
  }
}

/** What an earlier worker left attached. */
export function detachLeftovers() {
  return inTurn(async () => {
    const rules = await chrome.declarativeNetRequest.getSessionRules();
    await Promise.all(rules.map(({ condition }) => detach(condition.tabIds[0])));
  });
}

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * One after another, so that a tab is detached before it is attached again.
 * @template T
 * @param {() => Promise<T>} work
 */
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** @param {number} tabId */
async function detach(tabId) {
  await chrome.debugger.detach({ tabId }).catch(() => {});
  await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [tabId] });
}

async function targetIds() {
  return new Map((await chrome.debugger.getTargets()).map(({ tabId, id }) => [tabId, id]));
}
