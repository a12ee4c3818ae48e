// The parts of the daemon's answers that the window reads. gapreel_sdk.results has them in full.

type Profile = "highlights" | "clips_only" | "padded";

interface Summary {
  recording_id: string;
  label: string;
  project: string | null;
  agent?: string | null;
  target: string;
  state: string;
  outcome: string;
  verdict?: string | null;
  reason?: string | null;
  changed_files?: number;
  damaged?: boolean;
  started_at: string;
  duration_ms: number;
  reel_ms?: number | null;
  reel_ms_is_limit?: boolean;
  actions: number;
  failures: number;
}

/** An action, a mark, a gap, a diagnostic, or a missing stretch. */
interface Moment {
  kind: string;
  id?: string;
  label?: string;
  note?: string;
  message?: string;
  reason?: string;
  start_ms?: number;
  end_ms?: number;
  at_ms?: number;
  status?: string;
  severity?: string;
  source?: string;
  tool?: string | null;
  parent_id?: string;
  problem?: string;
  url?: string | null;
  input?: unknown;
  output?: string;
  /** What a runner said in an output that was too long to keep. */
  findings?: string | null;
  /** An edit's hunks. Those of several files each follow a `+++ PATH` line. */
  patch?: string | null;
  /** Whether the step only looked, or took a note. */
  aside?: boolean | null;
}

interface Recording extends Summary {
  size_bytes?: number;
  /** That of its own reel. A package has only the reel that it carries. */
  profile?: string;
  events: Moment[];
  health: { complete: boolean; missing: { start_ms: number; end_ms: number; reason: string }[] };
  masking: { modes: string[] };
  /** Of the whole recording. An older package has none. */
  review?: Review | null;
  /** These three are a package's. With a range, `duration_ms` is the range's. */
  turn_reviews?: Review[];
  range?: { start_ms: number; end_ms: number } | null;
  git?: Record<string, { commit: string | null; dirty: boolean | null }>;
}

interface ChangedFile {
  path: string;
  status: string;
  added: number;
  removed: number;
  old_path?: string | null;
  patch?: string | null;
  withheld?: string | null;
}

interface Check {
  action_id: string;
  command: string;
  kind: string;
  result: string;
  passed?: number | null;
  failed?: number | null;
  skipped?: number | null;
  current: boolean;
  run_by: string;
  summary?: string | null;
  failing?: string[];
}

interface Flag {
  kind: string;
  message: string;
  action_id?: string | null;
}

interface Turn {
  turn: number;
  asked: string | null;
  verdict: string;
  changed_files: number;
}

interface Review {
  turn?: number | null;
  verdict: string;
  reason: string;
  asked: string | null;
  answer: string | null;
  changes: { basis: string; files: ChangedFile[]; notices?: string[] };
  checks: Check[];
  flags: Flag[];
  /** The calls that `run --fault` made fail. Each message says what the agent did next. */
  faults?: Flag[];
  turns: Turn[];
  usage: { input_tokens: number; output_tokens: number; cost_usd: number | null } | null;
}

interface Clip {
  start_ms: number;
  end_ms: number;
  reel_at: number;
  freeze_ms: number;
}

interface Reel {
  url: string;
  /** Longer than its clips, if it ends on a card. */
  duration_ms?: number;
  clips: Clip[];
  placements: { id: string; at_ms: number | null; end_at_ms: number | null }[];
  /** Only highlights have them. */
  scenes?: Scene[];
  /** The URL of a picture to show until it is played. */
  poster?: string | null;
}

interface Scene {
  title: string;
  at_ms: number;
  end_at_ms: number;
}

/** All that the player needs from outside. The window asks the daemon; a package carries it. */
interface PlayerSource {
  profiles: Profile[];
  reel(profile: Profile): Promise<Reel>;
  /** The event at this index of the recording's, with its input and output. */
  details(index: number): Promise<Moment | undefined>;
  /** URLs of the pictures before and after a step. */
  frames(id: string): Promise<string[]>;
  /** Keeps an image current until the signal ends it. */
  watch?(image: HTMLImageElement, until: AbortSignal): void;
}

interface Export {
  export_id: string;
  status: string;
  progress: number;
  artifact: { path: string } | null;
  error?: string | null;
}

interface ScopeTerms {
  scope: string;
  allows: string;
  data: string;
  dangerous: boolean;
}

interface Approval {
  approval_id: string;
  kind: string;
  agent: string;
  project: string | null;
  operation: string;
  cause: string;
  arguments?: unknown;
  needs?: string | null;
  site?: string | null;
  scopes: ScopeTerms[];
  expires_in_s: number;
  purpose?: string | null;
  texts?: { title: string; text: string }[];
  until?: string | null;
  stopped?: string[];
  cooldown_s?: number;
}

/** One of the daemon's announcements, or `link.<state>` when the connection changes. */
interface News {
  type: string;
  recording_id?: string;
}
