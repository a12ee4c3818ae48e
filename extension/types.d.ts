// What crosses the socket and the pages' port, and the part of Chrome's API that is used.

// biome-ignore lint/suspicious/noExplicitAny: the DevTools protocol's messages are only passed on
type Json = any;

type Address = { daemon: string | null; port: number; proof: string; nonce: string };
type Pairing = { browser: string; credential: string };
type Welcome = Pairing;
type Command = { id: number; sessionId?: string; method: string; params: Json };
type Order = { id?: number } & (
  | { type: "create" }
  | { type: "close" | "activate" | "reload"; tab: number }
  | { type: "attach"; tab: number; channel: number; holder: string }
  | { type: "detach"; channel: number }
  | { type: "cdp"; channel: number; message: Command }
);
type Held = { title: string; holder: string; filming: boolean };
type State = { browser?: string; connected: boolean; trouble: string; held: Held[] };

type BrowserTab = { id: number; url: string; pendingUrl?: string; title: string };
type Debuggee = { tabId: number; sessionId?: string };
type Rule = { id: number; condition: { tabIds: number[] } };
type Signal<Arguments extends unknown[]> = {
  addListener(listener: (...given: Arguments) => unknown): void;
};
type Port = {
  onMessage: Signal<[Json]>;
  onDisconnect: Signal<[]>;
  postMessage(message: object): void;
  disconnect(): void;
};

interface Navigator {
  userAgentData: {
    getHighEntropyValues(
      hints: string[],
    ): Promise<{ fullVersionList: { brand: string; version: string }[] }>;
  };
}

declare const chrome: {
  action: {
    setBadgeText(details: { text: string }): void;
    setBadgeBackgroundColor(details: { color: string }): void;
    setTitle(details: { title: string }): void;
  };
  alarms: {
    create(name: string, when: { periodInMinutes: number }): Promise<void>;
    clear(name: string): Promise<boolean>;
    onAlarm: Signal<[]>;
  };
  debugger: {
    attach(target: Debuggee, version: string): Promise<void>;
    detach(target: Debuggee): Promise<void>;
    getTargets(): Promise<{ id: string; tabId?: number }[]>;
    sendCommand(
      target: Debuggee,
      method: string,
      params: Json,
      done: (result?: Json) => void,
    ): void;
    onEvent: Signal<[Debuggee, string, Json]>;
    onDetach: Signal<[Debuggee]>;
  };
  declarativeNetRequest: {
    getSessionRules(): Promise<Rule[]>;
    updateSessionRules(change: { addRules?: Rule[]; removeRuleIds?: number[] }): Promise<void>;
  };
  runtime: {
    lastError?: { message: string };
    connect(): Port;
    connectNative(name: string): Port;
    openOptionsPage(): Promise<void>;
    sendMessage(request: object): Promise<{ error?: string }>;
    onConnect: Signal<[Port]>;
    onInstalled: Signal<[{ reason: string }]>;
    onMessage: Signal<[Json, unknown, (answer: object) => void]>;
    onStartup: Signal<[]>;
  };
  storage: {
    local: {
      get(key: "pairing"): Promise<{ pairing?: Pairing }>;
      set(items: { pairing?: Pairing }): Promise<void>;
      remove(key: "pairing"): Promise<void>;
    };
  };
  tabs: {
    create(details: { url: string }): Promise<BrowserTab>;
    get(id: number): Promise<BrowserTab>;
    query(filter: object): Promise<BrowserTab[]>;
    reload(id: number): Promise<void>;
    remove(id: number): Promise<void>;
    update(id: number, change: { active: boolean }): Promise<BrowserTab>;
    onCreated: Signal<[BrowserTab]>;
    onRemoved: Signal<[number]>;
    onReplaced: Signal<[number, number]>;
    onUpdated: Signal<[number, Partial<BrowserTab>]>;
  };
  webNavigation: { onCreatedNavigationTarget: Signal<[{ tabId: number; sourceTabId: number }]> };
  windows: { create(details: { url: string }): Promise<{ tabs: BrowserTab[] }> };
};
