// The findings and the table of places. Each leads to its threads.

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
	for (const { tag, headline, details, threads } of run.findings) {
		const heading = element("h2", "", element("span", `tag ${tag.toLowerCase()}`, tag), headline);
		const card = element("article", "", heading, element("pre", "", details.join("\n")));
		byId("findings").append(makeChoosable(card, () => choose(threads)));
	}
	for (const { average, where, wait, idle, threads } of run.summary) {
		const cells = [formatThreads(average), where, wait].map((text) => element("td", "", text));
		const row = element("tr", idle ? "idle" : "", ...cells);
		byId("summary").append(makeChoosable(row, () => choose(threads)));
	}
}
