// Puts the page together.

/** A stripped service can have a note for each of dozens of libraries. */
const OPEN_NOTES = 3;

/**
 * @param {Stacks} stacks
 * @param {Run} run
 */
function showRun(stacks, run) {
	/** @type {FlameGraph} */
	const graph = new FlameGraph(
		stacks,
		statePalette(stacks.data, () => graph.shown),
	);
	const choice = new Choice(stacks.data, run);
	const timeline = new Timeline(stacks, choice);
	const showChoice = () => graph.show(choice.weights());
	choice.addEventListener("change", atNextLull(showChoice));
	document.body.classList.toggle("timed", run.timed);
	showFindings(run, (threads) => timeline.showOnly(threads));
	showChoice();
}

/** @param {Stacks} stacks */
function showDiff(stacks) {
	showMovers(stacks.data);
	new FlameGraph(stacks, diffPalette(stacks.data)).show(
		Float64Array.from(stacks.data.placeWeights),
	);
}

function main() {
	/** @type {Data} */
	const data = JSON.parse(byId("data").textContent ?? "");
	const stacks = new Stacks(data);
	document.title = `${data.title} · wallprof`;
	document.body.className = data.run ? "run" : "diff";
	byId("title").textContent = data.title;
	byId("facts").append(...data.facts.map((fact) => element("span", "", fact)));
	appendFolded(
		byId("notes"),
		data.notes.map((note) => element("p", "", note)),
		OPEN_NOTES,
	);
	if (data.run) showRun(stacks, data.run);
	else showDiff(stacks);
}

main();
