// The findings and the table of places, which lead to their threads; and the table of a diff.

/** So many leave room on the first screen for the graph. */
const OPEN_FINDINGS = 3;
const OPEN_PLACES = 5;

/**
 * @param {HTMLElement} item
 * @param {() => void} choose
 */
function makeChoosable(item, choose) {
	item.tabIndex = 0;
	item.title = "Show only these threads";
	// A drag that selects text, to copy it, ends in a click too.
	item.onclick = () => getSelection()?.isCollapsed && choose();
	item.onkeydown = (event) => void (event.key === "Enter" && choose());
	return item;
}

/**
 * @param {Run} run
 * @param {(threads: number[]) => void} choose
 */
function showFindings(run, choose) {
	const cards = run.findings.map(({ tag, headline, details, threads }) => {
		const heading = element("h2", "", element("span", `tag ${tag.toLowerCase()}`, tag), headline);
		const card = element("article", "", heading, element("pre", "", details.join("\n")));
		return makeChoosable(card, () => choose(threads));
	});
	const rows = run.summary.map(({ average, where, wait, idle, threads }) => {
		const cells = [formatWeight(average, "threads"), where, wait].map((text) =>
			element("td", "", text),
		);
		return makeChoosable(element("tr", idle ? "idle" : "", ...cells), () => choose(threads));
	});
	appendFolded(byId("findings"), cards, OPEN_FINDINGS);
	appendFolded(byId("summary"), rows, OPEN_PLACES);
}

/** Less would read as nothing. */
const LEAST_CHANGE = 0.0005;

/** @param {Data} data */
function showMovers({ movers, unit }) {
	const rows = movers
		.filter(({ before, after }) => Math.abs(after - before) >= LEAST_CHANGE)
		.sort((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before))
		.map(({ where, before, after }) => {
			const figures = [
				formatChange(after - before, unit),
				formatWeight(before, unit),
				formatWeight(after, unit),
			];
			const cells = figures.map((text) => element("td", "figure", text));
			return element("tr", after > before ? "grew" : "shrank", ...cells, element("td", "", where));
		});
	appendFolded(byId("movers"), rows, 2 * OPEN_PLACES);
}
