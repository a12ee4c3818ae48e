/**
 * From the samplers' reports to a frame's verdict: what to black out, or that nobody knows.
 *
 * A frame's timestamp says little about which state of the page it shows, so it is held against
 * every state from `BEFORE_MS` before it to `AFTER_MS` after, and further wherever the browser was
 * late. Times are the browser's wall clock.
 */

import { isDeepStrictEqual } from "node:util";

export const BEFORE_MS = 150;
export const AFTER_MS = 50;
/** With no sample for this long, the compositor may have moved anything. */
const HOLE_MS = 150;
export const LONGEST_STALL_MS = 5000;
/** All that a late animation frame counts for. A picture lags by frames, however long they take. */
const FRAME_MS = 25;
const LONG_STALL_MS = 100;
/** CSS pixels around a box, for rounding, a focus ring and JPEG's ringing. */
const MARGIN = 3;
const WIDEST_SCROLL_BAR = 30;

export type Box = readonly [left: number, top: number, right: number, bottom: number];
/** A frame element's content box, then its x and y scale, which are 0 if it is turned. */
type Portal = readonly [...Box, x: number, y: number];
type Stall = readonly [since: number, until: number];
/** The places that a thing has had, in order, and when it was first seen in each. */
type Track<Place> = (readonly [at: number, place: Place])[];

/** A state that was first seen `at`. The one before it was last seen `since`. */
export interface Sample {
  since: number;
  at: number;
  boxes: Record<string, Box>;
  portals: Record<string, Portal>;
  width: number;
  height: number;
  ratio: number;
  ghosts: boolean;
  /** How far down the page is scrolled. Not reported while there is nothing to watch. */
  scroll: number | null;
  /** From this time on the compositor may have been drawing it, ahead of the sampler. */
  early: number;
  /** Since `early`, an animation may have taken a field somewhere that no sample shows. */
  lost: boolean;
}

/** What one document's sampler has said. */
export class History {
  samples: Sample[] = [];
  stalls: Stall[] = [];
  /** The frame in each portal; null for an element that has none. */
  frames = new Map<string, string | null>();
  fromBirth = false;
  trustedFrom = Infinity;
  /** Everything up to this time has been reported. */
  confirmed = 0;
  /** From this time on, the frame's earlier documents are out of view. */
  painted = Infinity;
  unswept = true;
  left = false;
  /** It was a window's first document, and had no element when it went. */
  leftBlank = false;
  /** When it began, or began again by `document.open`. */
  opened = 0;

  add(sample: Sample, fromBirth: boolean): void {
    if (!this.samples.length) {
      this.fromBirth = fromBirth;
      this.trustedFrom = fromBirth ? -Infinity : sample.at;
    }
    this.samples.push(sample);
  }

  /** One that is not over is reported again as it grows. */
  addStall(since: number, until: number): void {
    if (this.stalls.at(-1)?.[0] === since) this.stalls.pop();
    this.stalls.push([since, until]);
  }

  forgetBefore(at: number): void {
    const over = this.samples.slice(1).filter((sample) => sample.at < at).length;
    if (over) {
      this.samples.splice(0, over);
      this.trustedFrom = Math.max(this.trustedFrom, this.samples[0]!.at);
    }
    this.stalls = this.stalls.filter((stall) => stall[1] >= at);
  }

  /** Whether its last state can be trusted to have lasted until the document was gone. */
  endedAtRest(): boolean {
    const [before, last] = this.samples.slice(-2);
    const moving = before && last && last.at > this.confirmed - BEFORE_MS && differ(before, last);
    return !this.unswept && (this.left || !moving);
  }
}

/** Each frame's documents, oldest first. */
export type Documents = ReadonlyMap<string, readonly History[]>;

class Cover {
  boxes: Box[] = [];
  /** Frame elements that are covered whole because their content could not be measured. */
  blind: Box[] = [];
  /** False if a later picture of the same page could do with less. */
  settled = true;

  get any(): boolean {
    return this.boxes.length + this.blind.length > 0;
  }
}

/** A picture's size in device-independent pixels, and the page's zoom at each pixel ratio. */
export interface Screen {
  width: number;
  height: number;
  zooms: ReadonlyMap<number, number>;
  /** False if, just before or after it, the size changed or a screenshot was being taken. */
  steady?: boolean;
  /** How far down the page is scrolled in this very picture. */
  scroll?: number;
}

export interface Verdict {
  /** In fractions of the picture. */
  boxes: Box[];
  blind: boolean;
  settled: boolean;
}

/** Null if the frame cannot be shown. It may have been drawn as much as `age` before `at`. */
export function judge(
  documents: Documents,
  top: string,
  at: number,
  screen: Screen,
  age = 0,
): Verdict | null {
  const [start, end] = [at - age - BEFORE_MS, at + AFTER_MS];
  const cover = coverOf(documents, top, start, end);
  if (!cover) return null;
  if (!cover.any) return { boxes: [], blind: false, settled: cover.settled };
  // While it takes a screenshot, the browser draws some other part of the page, at another size.
  const states = inView(documents.get(top)!, start, end).flatMap((each) =>
    statesOf(each, ...stretched(each.stalls, start, end)),
  );
  if (screen.steady === false || !states.every((state) => fills(state, screen))) return null;
  if (!passedThrough(states, screen)) return null;
  const fits = [...new Set(states.map((state) => screen.zooms.get(state.ratio)!))]
    .sort((a, b) => a - b)
    .map((scale): Portal => [0, 0, 0, 0, scale / screen.width, scale / screen.height]);
  const onScreen = (boxes: Box[]) =>
    boxes
      .flatMap((box) => fits.map((fit) => moved(grown(box, MARGIN, MARGIN), fit)))
      .map((box) => clip(box, [0, 0, 1, 1]))
      .filter((box) => box !== null);

  const blind = onScreen(cover.blind);
  return {
    boxes: [...onScreen(cover.boxes), ...blind],
    blind: blind.length > 0,
    settled: cover.settled && !blind.length,
  };
}

/** Whether the picture is of this viewport, with or without scroll bars. */
function fills(state: Sample, screen: Screen): boolean {
  const zoom = screen.zooms.get(state.ratio);
  if (zoom === undefined) return false;
  return [screen.width - state.width * zoom, screen.height - state.height * zoom].every(
    (spare) => -2 * zoom <= spare && spare <= WIDEST_SCROLL_BAR,
  );
}

/** Whether the page was seen scrolled as far as the picture is, which needs no clock. */
function passedThrough(states: Sample[], { zooms, scroll = 0 }: Screen): boolean {
  if (states.some((each) => each.scroll === null)) return true;
  const seen = states.map((each) => each.scroll! * zooms.get(each.ratio)!);
  return Math.min(...seen) - MARGIN <= scroll && scroll <= Math.max(...seen) + MARGIN;
}

function inView(histories: readonly History[], start: number, end: number): History[] {
  const first = histories.findLastIndex((each) => each.painted <= start);
  return histories
    .slice(Math.max(0, first))
    .filter((each) => each.samples[0] && each.samples[0].since <= end);
}

function coverOf(documents: Documents, frame: string, start: number, end: number): Cover | null {
  const histories = documents.get(frame) ?? [];
  const shown = inView(histories, start, end);
  if (!shown.length) {
    const bornLater = histories.find((each) => each.samples.length)?.fromBirth;
    return bornLater ? new Cover() : null;
  }
  const cover = new Cover();
  for (const history of shown) {
    const later = histories.slice(histories.indexOf(history) + 1);
    const successor = later.find((each) => each.samples.length);
    if (history.confirmed < end && !(successor && gaveWay(history, successor, end))) return null;
    const own = ownCover(documents, history, start, end);
    if (!own) return null;
    cover.boxes = cover.boxes.concat(own.boxes);
    cover.blind = cover.blind.concat(own.blind);
    cover.settled &&= own.settled && !(successor && own.any);
  }
  return cover;
}

/** Whether a picture that is not of this document's last state has to be of its successor. */
function gaveWay(history: History, successor: History, end: number): boolean {
  if (successor.fromBirth) return history.endedAtRest();
  // A popup's sampler starts late in its first page. Once in view, that page answers for itself.
  return history.leftBlank && successor.samples[0]!.since <= end;
}

function ownCover(
  documents: Documents,
  history: History,
  asked: number,
  end: number,
): Cover | null {
  const [start, reach] = stretched(history.stalls, asked, end);
  if (start < history.trustedFrom || asked - start > LONGEST_STALL_MS) return null;
  const states = statesOf(history, start, reach);
  const cover = new Cover();
  cover.settled = !pairwise(states).some((pair) => differ(...pair));
  const unseen = longestUnseen(history.stalls, states, start, reach);
  for (const track of tracks(states, (state) => state.boxes).values()) {
    cover.boxes.push(sweep(track, unseen));
  }
  for (const [name, places] of tracks(states, (state) => state.portals)) {
    const frame = history.frames.get(name);
    const inner = frame === null ? new Cover() : coverOf(documents, frame ?? "", asked, end);
    if (!inner || (inner.any && !places.every(([, place]) => place[4]))) {
      const track: Track<Box> = places.map(([at, place]) => [at, boxOf(place)]);
      cover.blind.push(sweep(track, unseen));
      continue;
    }
    cover.settled &&= inner.settled;
    for (const kind of ["boxes", "blind"] as const) {
      for (const box of inner[kind]) {
        const track = places.flatMap(([at, place]): Track<Box> => {
          const shown = clip(moved(grown(box, 1, 1), place), boxOf(place));
          return shown ? [[at, shown]] : [];
        });
        if (track.length) cover[kind].push(sweep(track, unseen));
      }
    }
  }
  return cover.any && states.some((state) => isBlind(state, start, end)) ? null : cover;
}

/** The window, with the time that was spent waiting for late frames made up at either end. */
function stretched(stalls: readonly Stall[], start: number, end: number): [number, number] {
  const at = end - AFTER_MS;
  let reach = end;
  for (const [since, until] of stalls.toReversed()) {
    if (since > end || until < start) continue;
    start -= Math.max(0, Math.min(until, at) - since - FRAME_MS);
    if (until - since > LONG_STALL_MS) start = Math.min(start, since - BEFORE_MS);
  }
  for (const [since, until] of stalls) {
    if (since <= reach) reach += Math.max(0, until - Math.max(since, at) - FRAME_MS);
  }
  return [start, reach];
}

/** How long the compositor went on moving things while the sampler waited for a frame. */
function longestUnseen(
  stalls: readonly Stall[],
  states: Sample[],
  start: number,
  end: number,
): number {
  if (states.every((state) => state.early === Infinity)) return 0;
  const near = stalls.filter(([since, until]) => since <= end && until >= start);
  return Math.max(0, ...near.map(([since, until]) => until - since));
}

/** Whether, within the window, fields may have been where this state does not say. */
function isBlind(state: Sample, start: number, end: number): boolean {
  const hole = state.at - state.since > HOLE_MS && state.since <= end;
  const lost = state.lost && state.early <= end;
  return state.ghosts || (state.at >= start && (hole || lost));
}

/** Every state that may have held at some moment of the window. */
function statesOf({ samples }: History, start: number, end: number): Sample[] {
  const first = samples.findLastIndex((sample) => sample.at < start);
  const last = samples.findLastIndex((each) => Math.min(each.since, each.early + AFTER_MS) <= end);
  return samples.slice(Math.max(0, first), last + 1);
}

function tracks<T>(
  states: Sample[],
  placesIn: (state: Sample) => Record<string, T>,
): Map<string, Track<T>> {
  const found = new Map<string, Track<T>>();
  for (const state of states) {
    for (const [name, place] of Object.entries(placesIn(state))) {
      if (!found.get(name)?.push([state.at, place])) found.set(name, [[state.at, place]]);
    }
  }
  return found;
}

function pairwise<T>(items: T[]): [T, T][] {
  return items.slice(1).map((item, n) => [items[n]!, item]);
}

function differ(one: Sample, other: Sample): boolean {
  return !isDeepStrictEqual([one.boxes, one.portals], [other.boxes, other.portals]);
}

/**
 * All that a moving box passed over, and as far again as its largest step.
 *
 * Or as far as its top speed would take it in `unseen` ms: if a script then sends it back, the
 * sampler is never told how far it got.
 */
function sweep(track: Track<Box>, unseen: number): Box {
  const { abs, min, max } = Math;
  let [x, y] = [0, 0];
  for (const [[at, a], [then, b]] of pairwise(track)) {
    const steps = max(1, unseen / max(then - at, FRAME_MS));
    x = max(x, abs(b[0] - a[0]) * steps, abs(b[2] - a[2]) * steps);
    y = max(y, abs(b[1] - a[1]) * steps, abs(b[3] - a[3]) * steps);
  }
  const boxes = track.map(([, box]) => box);
  const hull = boxes.reduce((a, b) => [
    min(a[0], b[0]),
    min(a[1], b[1]),
    max(a[2], b[2]),
    max(a[3], b[3]),
  ]);
  return grown(hull, x, y);
}

function boxOf(place: Portal): Box {
  return [place[0], place[1], place[2], place[3]];
}

function grown(box: Box, x: number, y: number): Box {
  return [box[0] - x, box[1] - y, box[2] + x, box[3] + y];
}

function moved(box: Box, [left, top, , , x, y]: Portal): Box {
  return [left + box[0] * x, top + box[1] * y, left + box[2] * x, top + box[3] * y];
}

function clip(box: Box, to: Box): Box | null {
  const [left, top] = [Math.max(box[0], to[0]), Math.max(box[1], to[1])];
  const [right, bottom] = [Math.min(box[2], to[2]), Math.min(box[3], to[3])];
  return left < right && top < bottom ? [left, top, right, bottom] : null;
}

/** Where a box of some frame is in the picture now, in fractions. Null if that is not known. */
export function locate(
  documents: Documents,
  top: string,
  frame: string,
  box: Box,
  screen: Screen,
): Box | null {
  const owners = new Map<string | null, [frame: string, place: Portal | undefined]>();
  for (const [name, histories] of documents) {
    const history = histories.at(-1);
    const latest = history?.samples.at(-1);
    if (!history || !latest) continue;
    for (const [portal, inner] of history.frames) owners.set(inner, [name, latest.portals[portal]]);
  }
  while (frame !== top) {
    const [owner, place] = owners.get(frame) ?? [top];
    if (!place) return null;
    [frame, box] = [owner, moved(box, place)];
  }
  const latest = documents.get(top)?.at(-1)?.samples.at(-1);
  const zoom = (latest && screen.zooms.get(latest.ratio)) ?? 1;
  return moved(box, [0, 0, 0, 0, zoom / screen.width, zoom / screen.height]);
}
