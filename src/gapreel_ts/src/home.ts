/** The data folder and the fixed places in it. */

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

export class Home {
  readonly path: string;
  readonly token: string;
  readonly address: string;
  readonly log: string;

  constructor(path?: string) {
    this.path = resolve(expandUser(path || process.env.GAPREEL_HOME || userDataFolder()));
    this.token = join(this.path, "token");
    this.address = join(this.path, "daemon.json");
    this.log = join(this.path, "daemon.log");
  }

  /** The same by any path to the folder, and another for a copy of it. As Python writes it. */
  identity(): string {
    const { dev, ino } = statSync(this.path, { bigint: true });
    return `${BigInt.asUintN(32, dev)}:${BigInt.asUintN(64, ino)}`;
  }
}

export function expandUser(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

/** Where Python's platformdirs puts it. */
function userDataFolder(): string {
  if (process.platform === "win32") {
    return join(process.env.LOCALAPPDATA || "~/AppData/Local", "gapreel");
  }
  const chosen = process.env.XDG_DATA_HOME ?? "";
  const usual = process.platform === "darwin" ? "~/Library/Application Support" : "~/.local/share";
  return join(isAbsolute(chosen) ? chosen : usual, "gapreel");
}
