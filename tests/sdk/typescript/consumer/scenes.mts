// Scripts as a user would write them. Each prints what its test wants to know, as JSON.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { BrowserRecorder, GapreelError, playwrightCdpSession } from "@gapreel/sdk";
import { chromium, type Page } from "playwright-core";

const given = JSON.parse(process.argv[3]);

async function codeOf(work: Promise<unknown>): Promise<string> {
  try {
    await work;
    return "no error";
  } catch (error) {
    return error instanceof GapreelError ? error.code : String(error).split("\n")[0];
  }
}

const scenes: Record<string, (page: Page) => Promise<object>> = {
  async steps(page) {
    await page.goto(given.url);
    const options = { label: "Steps", project: "shop", profile: "padded" } as const;
    const recorder = await BrowserRecorder.start(playwrightCdpSession(page), options);
    const result: number = await recorder.step("Outer", () => recorder.step("Inner", () => 42));
    const fill = () => page.fill("#absent", "never-typed", { timeout: 100 });
    const thrown = await codeOf(recorder.step("Fill", fill));
    await recorder.mark("Half of a pair: \ud83d", "warning");
    const reported = await recorder.reportIssue({ kind: "slow", summary: "From a recorder" });
    const stopped = await recorder.stop();
    const again = await recorder.stop();
    const reel = await recorder.export("clips_only");
    const { recordingId, joined } = recorder;
    return { result, thrown, reported, stopped, again, reel, recordingId, joined };
  },

  async scroll(page) {
    const recorder = await BrowserRecorder.startPlaywright(page, { secure: given.secure });
    await page.goto(given.url);
    for (let turn = 0; turn < 60; turn++) {
      await page.mouse.wheel(0, turn < 30 ? 25 : -25);
      await sleep(25);
    }
    return recorder.stop();
  },

  async popup(page) {
    await page.goto(given.url);
    await using recorder = await BrowserRecorder.startPlaywright(page);
    const opened = page.waitForEvent("popup");
    await page.evaluate(`void open(${JSON.stringify(given.popup)}, "", "width=400,height=300")`);
    const popup = await opened;
    await sleep(2500);
    await popup.close();
    await sleep(1500);
    return { recording_id: recorder.recordingId };
  },

  async spinner(page) {
    await page.goto(given.url);
    const recorder = await BrowserRecorder.startPlaywright(page);
    await sleep(5000);
    await page.evaluate("s.sheet.insertRule('html{background:blue!important}')");
    await sleep(2000);
    await page.evaluate("s.sheet.insertRule('html{background:lime!important}', 1)");
    return recorder.stop();
  },

  async password(page) {
    const { url, password } = given;
    await page.goto(url);
    const recorder = await BrowserRecorder.startPlaywright(page);
    await recorder.step(`Type ${password}`, () => page.locator("#p").pressSequentially(password));
    await page.click("button");
    const coloured = `${password.slice(0, 3)}\x1b[7m${password.slice(3)}\x1b[27m`;
    await codeOf(recorder.step("Compare", () => Promise.reject(new Error(`Got ${coloured}`))));
    await sleep(300);
    return recorder.stop();
  },

  async join(page) {
    await page.goto(given.url);
    const recorder = await BrowserRecorder.startPlaywright(page);
    await recorder.step("Look", () => sleep(500));
    await recorder.stop();
    return { recording_id: recorder.recordingId, joined: recorder.joined };
  },

  async mistakes(page) {
    const start = (options: object) => codeOf(BrowserRecorder.startPlaywright(page, options));
    const recorder = await BrowserRecorder.startPlaywright(page);
    const codes = {
      selector: await start({ secure: ["text=Pay"] }),
      unclosed: await start({ secure: ['input[name="ssn]', ".mine"] }),
      locator: await start({ secure: [page.locator("p")] }),
      option: await start({ secured: [".mine"] }),
      profile: await start({ profile: "long" }),
      // @ts-expect-error
      page: await codeOf(BrowserRecorder.start(page)),
      // @ts-expect-error
      severity: await codeOf(recorder.mark("Note", "loud")),
      label: await codeOf(recorder.step(" ", () => 0)),
    };
    await page.close();
    return { codes, closed: await start({}), stopped: await recorder.stop() };
  },

  async daemonDies(page) {
    const recorder = await BrowserRecorder.startPlaywright(page);
    const { pid } = JSON.parse(readFileSync(`${process.env.GAPREEL_HOME}/daemon.json`, "utf8"));
    process.kill(pid, "SIGKILL");
    const result = await recorder.step("Still works", () => page.evaluate("6 * 7"));
    return { result, stop: await codeOf(recorder.stop()) };
  },

  async start(page) {
    return { code: await codeOf(BrowserRecorder.startPlaywright(page)) };
  },

  async neverStops(page) {
    return { recording_id: (await BrowserRecorder.startPlaywright(page)).recordingId };
  },

  async leftovers(page) {
    await page.goto(given.url);
    const before = process.getActiveResourcesInfo();
    await (await BrowserRecorder.startPlaywright(page)).stop();
    const timers = (kinds: string[]) => kinds.filter((kind) => kind === "Timeout").length;
    return { before: timers(before), after: timers(process.getActiveResourcesInfo()) };
  },
};

const browser = await chromium.launch(given.launch);
try {
  const context = await browser.newContext({ viewport: { width: 640, height: 400 } });
  console.log(JSON.stringify(await scenes[process.argv[2]](await context.newPage())));
} finally {
  await browser.close();
}
