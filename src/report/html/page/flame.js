// The flame graph and its controls: zoom, search, invert and the legend.

const CELL_HEIGHT = 19;

class FlameGraph {
	/**
	 * @param {Stacks} stacks
	 * @param {Palette} palette
	 */
	constructor(stacks, palette) {
		this.stacks = stacks;
		this.palette = palette;
		/** @type {Float64Array} */
		this.weights = new Float64Array(stacks.data.placeNodes.length);
		this.shown = stacks.data.channels.map(() => true);
		/** @type {Box[]} From the root to the box that was zoomed to. */
		this.path = [];
		/** @type {boolean[]} For each name, whether the search finds it. */
		this.found = [];
		this.width = 0;
		this.rebuildSoon = atNextLull(() => this.rebuild());
		this.chart = d3
			.flamegraph()
			.inverted(true)
			.cellHeight(CELL_HEIGHT)
			.transitionDuration(0)
			.resetHeightOnZoom(true)
			.color(() => null)
			.tooltip(Object.assign(() => {}, { show: this.describe.bind(this), hide: hideTip }));
		this.listen();
	}

	listen() {
		const graph = byId("flame");
		const search = inputById("search");
		inputById("invert").checked = this.stacks.data.invert;
		byId("invert").onchange = () => {
			this.path = [];
			this.rebuild();
		};
		search.oninput = byId("only-found").onchange = this.rebuildSoon;
		byId("unzoom").onclick = () => this.zoom(this.path.slice(0, 1));
		// Ahead of the library, whose own zoom could not bring in the boxes that were left out.
		graph.addEventListener(
			"click",
			(event) => {
				const drawn = /** @type {Element} */ (event.target).closest("g");
				event.stopPropagation();
				if (drawn) this.zoom(pathTo(d3.select(drawn).datum().data));
			},
			{ capture: true },
		);
		document.addEventListener("keydown", (event) => {
			if (event.target instanceof HTMLInputElement && event.target.type === "search") return;
			if (event.key === "Escape") byId("unzoom").click();
			if (event.key !== "/") return;
			event.preventDefault();
			search.select();
		});
		new ResizeObserver(
			() => this.path.length && this.width !== graph.clientWidth && this.draw(),
		).observe(graph);
	}

	/** @param {Float64Array} weights Average threads at each place. */
	show(weights) {
		this.weights = weights;
		this.rebuild();
	}

	/** Makes the tree anew, and stays zoomed as far as the same frames are still there. */
	rebuild() {
		const weights = this.search();
		const { invert, run } = this.stacks.data;
		const inverted = inputById("invert").checked !== (invert && !run);
		const path = [this.stacks[inverted ? "invertedTree" : "callTree"](weights, this.shown)];
		for (const { name } of this.path.filter((box) => box.name >= 0)) {
			const next = path[path.length - 1].children().find((box) => box.name === name);
			if (!next) break;
			path.push(next);
		}
		this.path = path;
		this.drawLegend();
		this.draw();
	}

	/** Finds the names and reports their share. Returns the weights to draw. */
	search() {
		const { names, fullNames, placeChannels } = this.stacks.data;
		const text = inputById("search").value;
		byId("only-found-label").hidden = !text;
		if (!text) {
			this.found = [];
			byId("found").textContent = "";
			return this.weights;
		}
		const matches = matcher(text);
		this.found = names.map((name, i) => matches(name) || (!!fullNames[i] && matches(fullNames[i])));
		const through = this.stacks.placesThrough(this.found);
		const kept = this.weights.map((weight, place) => (through[place] ? weight : 0));
		/** @param {Float64Array} weights */
		const total = (weights) =>
			weights.reduce(
				(sum, weight, place) => (this.shown[placeChannels[place]] ? sum + weight : sum),
				0,
			);
		const share = total(kept) / total(this.weights);
		byId("found").textContent = share ? `${formatPercent(share)} of samples` : "no match";
		return inputById("only-found").checked ? kept : this.weights;
	}

	/** @param {Box[]} path */
	zoom(path) {
		this.path = path;
		hideTip();
		this.draw();
		const section = byId("graph");
		if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
	}

	drawLegend() {
		const { channels, placeChannels, unit } = this.stacks.data;
		const legend = byId("legend");
		if (!legend.children.length)
			for (const channel of [...new Set(placeChannels)].sort())
				legend.append(this.legendButton(channels[channel], channel));
		for (const button of legend.querySelectorAll("button")) {
			const channel = Number(button.value);
			button.setAttribute("aria-pressed", String(this.shown[channel]));
			button.children[1].textContent = formatWeight(this.path[0].weights[channel], unit);
		}
	}

	/**
	 * @param {string} name
	 * @param {number} channel
	 */
	legendButton(name, channel) {
		const button = element("button", "chip", element("i", ""), name, element("b", ""));
		button.value = String(channel);
		button.title = `In ${this.stacks.data.unit}. Click to hide or show.`;
		button.style.setProperty("--fill", channelColour(name));
		button.onclick = () => {
			this.shown[channel] = !this.shown[channel];
			this.rebuild();
		};
		return button;
	}

	draw() {
		const graph = d3.select("#flame");
		const empty = !this.path[0].total;
		this.width = byId("flame").clientWidth;
		byId("nothing").hidden = !empty;
		byId("unzoom").hidden = this.path.length < 2;
		if (empty) {
			graph.select("svg").remove();
			return;
		}
		graph.datum(chooseCells(this.path, this.width, this.stacks.data.names));
		graph.call(this.chart.width(this.width));
		graph.classed("searching", this.found.length > 0);
		for (const drawn of byId("flame").querySelectorAll("g")) this.paint(drawn);
	}

	/** @param {SVGGElement} drawn */
	paint(drawn) {
		const { box, ancestor } = /** @type {Cell} */ (d3.select(drawn).datum().data);
		drawn.style.setProperty("--fill", this.palette.fill(box));
		drawn.style.setProperty("--stripe", this.palette.stripe(box));
		drawn.classList.toggle("ancestor", !!ancestor);
		drawn.classList.toggle("stand-in", !!box.caption);
		drawn.classList.toggle("found", !box.caption && !!this.found[box.name]);
	}

	/**
	 * @param {MouseEvent} event
	 * @param {{data: Cell}} node
	 */
	describe(event, { data: { box, name } }) {
		const fullName = box.caption ? "" : this.stacks.data.fullNames[box.name];
		showTip(event, [fullName || name, ...this.palette.describe(box, this.path[0])]);
	}
}
