/** What callers pass. The daemon checks it, except where a refusal would end a feed. */

import { GapreelError } from "./errors.js";

const SEVERITIES = ["info", "warning", "critical"] as const;
const LONGEST_TEXT = 10_000;

/** padded: video time is wall time. clips_only: waits are cut. highlights: the story in brief. */
export type Profile = "padded" | "clips_only" | "highlights";
export type Severity = (typeof SEVERITIES)[number];

export interface ClientOptions {
  /** The session's key. Default: GAPREEL_SESSION, else the agent's own. */
  session?: string | undefined;
  /** The data folder. Default: GAPREEL_HOME, else the platform's user data folder. */
  home?: string | undefined;
}

export interface Issue {
  kind: "bug" | "wrong-result" | "slow" | "ux" | "other";
  /** At most 200 characters. */
  summary: string;
  details?: string | undefined;
  tool?: string | undefined;
  error_code?: string | undefined;
  recording_id?: string | undefined;
}

export function checkedText(name: string, value: unknown): string {
  const text = typeof value === "string" ? value.trim() : "";
  // The daemon's idea of white space is Unicode's, which is not quite that of trim().
  if (!/\P{White_Space}/u.test(text) || [...text].length > LONGEST_TEXT) {
    throw refusal(`\`${name}\` must be a text of 1 to 10,000 characters.`);
  }
  return text;
}

export function checkedSeverity(value: Severity): Severity {
  if (!SEVERITIES.includes(value)) {
    throw refusal(`\`severity\` must be one of ${SEVERITIES.join(", ")}.`);
  }
  return value;
}

export function refusal(message: string): GapreelError {
  return new GapreelError("invalid_request", message, "Correct it and call again.");
}
