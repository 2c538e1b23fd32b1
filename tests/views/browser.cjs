// For each NAME on standard input, opens NAME.html in Chromium, runs the check of that name, and
// prints "ok" or what went wrong. With $SCREENSHOTS, it leaves a picture of each page in that folder.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { resolve } = require("node:path");
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

/** The first frame of the graph with this label. */
const frame = (page, name) => page.locator(`#flame g[name=${JSON.stringify(name)}] rect`).first();

/** Waits until frames have these percentages of the graph's width; 0 for those that are absent. */
async function expectWidths(page, expected) {
	const near = (expected) =>
		Object.entries(expected).every(([name, percent]) => {
			const rect = document.querySelector(`#flame g[name=${JSON.stringify(name)}] rect`);
			const width = rect?.getBoundingClientRect().width ?? 0;
			return Math.abs((100 * width) / document.querySelector("#flame").clientWidth - percent) < 1;
		});
	await expectThat(page, near, expected);
}

async function expectThat(page, test, argument) {
	for (const end = Date.now() + 60000; !(await page.evaluate(test, argument));) {
		assert.ok(Date.now() < end, `never true: ${JSON.stringify(argument) ?? test}`);
		await page.evaluate(() => new Promise(requestAnimationFrame));
	}
}

const expectText = (page, selector, hasText) =>
	page.locator(selector, { hasText }).first().waitFor();

/** The red, green and blue that a frame is filled with. */
const fillOf = (page, name) =>
	frame(page, name).evaluate((rect) => {
		const context = new OffscreenCanvas(1, 1).getContext("2d");
		context.fillStyle = getComputedStyle(rect).fill;
		context.fillRect(0, 0, 1, 1);
		return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
	});

async function dragAcrossLanes(page, from, to) {
	const { x, y, width } = await page.locator("#lanes").boundingBox();
	await page.mouse.move(x + from * width, y + 10);
	await page.mouse.down();
	await page.mouse.move(x + to * width, y + 10, { steps: 3 });
	await page.mouse.up();
}

const checks = {
	async graph(page) {
		await expectWidths(page, { main: 100, parse: 30, commit: 20, "compress<...>(...)": 50 });
		await frame(page, "compress<...>(...)").hover();
		await expectText(page, "#tip", "compress<int>(long)1.00 threads on average, 50.0% of all");
		await frame(page, "commit").click();
		await expectWidths(page, { main: 100, commit: 100, fsync: 100, parse: 0 });
		await page.keyboard.press("Escape");
		await expectWidths(page, { commit: 20 });

		for (const [text, share] of [
			["MEMCPY", "80.0%"],
			["parse|fsync", "50.0%"],
			["int>(", "50.0%"],
		]) {
			await page.fill("#search", text);
			await expectText(page, "#found", share);
		}
		await page.locator('#flame .found[name^="compress"]').waitFor();
		await page.check("#only-found");
		await expectWidths(page, { "compress<...>(...)": 100 });
		await page.fill("#search", "");

		await page.check("#invert");
		await expectWidths(page, { memcpy: 80, fsync: 20, parse: 30 });
	},

	async choice(page) {
		await page.click("#labels >> text=alpha");
		await expectWidths(page, { parse: 60, commit: 40 });
		await dragAcrossLanes(page, 0.5, 0.9);
		await expectWidths(page, { parse: 25, commit: 75 });
		await page.click("#magnify");
		await page.hover("#brush", { position: { x: 700, y: 10 } });
		await expectText(page, "#tip", "uninterruptible for 400 msfsync < commit < main");
		await page.click("#reset");
		await expectWidths(page, { parse: 30, commit: 20 });
		await page.fill("#thread-filter", "bet");
		await expectWidths(page, { "compress<...>(...)": 100 });
		await expectText(page, "#chosen", "1 of 2 threads");
	},

	async colours(page) {
		const [red, green] = await fillOf(page, "parse");
		const [syncRed, syncGreen] = await fillOf(page, "fsync");
		assert.ok(green > red && syncRed > syncGreen);
		await page.emulateMedia({ colorScheme: "dark" });
		assert.ok((await fillOf(page, "parse"))[1] < green);
		await page.click("#legend >> text=running");
		await expectWidths(page, { fsync: 100, parse: 0 });
	},

	async policy(page, problems) {
		const refused = await page.evaluate(async () => {
			const fails = (work) =>
				(async () => work())().then(
					() => false,
					() => true,
				);
			return [
				await fails(() => (document.body.innerHTML = "<b>")),
				await fails(() => (document.createElement("script").text = "1")),
				await fails(() => fetch("data:,")),
			];
		});
		assert.deepEqual(refused, [true, true, true]);
		problems.length = 0;
	},

	async markup(page) {
		const markup = '</script><!--<script><img src=x onerror=alert(1)>"&amp;$data';
		await page.locator("#flame rect").last().hover();
		for (const selector of ["#title", "#notes", "#labels", "#summary", "#tip"])
			await expectText(page, selector, markup);
		assert.equal(await page.locator("img").count(), 0);
	},

	empty: (page) => expectText(page, "#nothing", "No samples"),

	async large(page) {
		await expectText(page, "#chosen", "5,000 threads");
		await expectWidths(page, { main: 100, step_0_7: 10, step_1_3: 1 });
		await page.check("#invert");
		await page.locator("#flame .stand-in rect").first().click();
		await page.locator("#flame .stand-in:not(.ancestor) rect").last().click();
		await page.locator('#flame g[name^="leaf_"]').first().waitFor();
		assert.ok((await page.locator("body *").count()) < 10000);

		await page.fill("#thread-filter", "worker-4999");
		await expectWidths(page, { leaf_99999: 5 });
		await page.click("#reset");
		await expectText(page, "#labels", "worker-1 ");
		await page.evaluate(() => (document.querySelector("#rows").scrollTop = 1e9));
		await expectText(page, "#labels", "worker-4999");
	},

	async deep(page) {
		await expectWidths(page, { main: 100, "… 9,942 frames …": 100, bottom: 100 });
		await frame(page, "bottom").click();
		await page.check("#invert");
		await expectWidths(page, { bottom: 100, main: 100 });
	},

	async diff(page) {
		await expectWidths(page, { parse: 17.5, commit: 32.5 });
		await expectText(page, "#movers", /\+0.500.400.90.*fsync/);
		await frame(page, "commit").hover();
		await expectText(page, "#tip", "+0.50 threads on average0.40 → 0.90");
		const [grew, shrank] = [await fillOf(page, "commit"), await fillOf(page, "parse")];
		assert.ok(grew[0] > grew[2] && shrank[0] < shrank[2]);
		await page.click("#legend >> text=old");
		await expectWidths(page, { parse: 5, commit: 45 });
	},

	async live(page) {
		await expectText(page, "#title", "tangle, pid");
		await expectText(page, "article", /DEADLOCK.*left_fork/s);
		await expectWidths(page, { dine: 33.3, doze: 50, first_act: 16.7 });
		await page.click("article");
		await expectWidths(page, { dine: 100 });
	},

	async dump(page) {
		await expectWidths(page, { dine: 33.3, doze: 50 });
		assert.ok(await page.isHidden("#axis"));
	},

	async folded(page) {
		await expectWidths(page, { b: 100, c: 75, d: 25 });
		await frame(page, "c").hover();
		await expectText(page, "#tip", "30 samples");
	},
};

async function check(browser, name) {
	const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true });
	const problems = [];
	page.setDefaultTimeout(60000);
	page.on("pageerror", (error) => problems.push(error.stack));
	page.on("console", (message) => problems.push(message.text()));
	page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
	try {
		await page.goto(`file://${resolve(name)}.html`);
		if (!problems.length) await checks[name](page, problems);
	} catch (error) {
		problems.push(error.stack);
	}
	if (process.env.SCREENSHOTS)
		await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
	await page.close();
	return problems.join(" ").replace(/\s+/g, " ") || "ok";
}

async function main() {
	const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
	const browser = await chromium.launch({
		executablePath,
		args: ["--disable-gpu", "--disable-quic"],
	});
	for await (const name of createInterface(process.stdin)) console.log(await check(browser, name));
	await browser.close();
}

main();
