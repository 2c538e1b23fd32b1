// The list of threads, each with its lane of states over time. Only the rows in sight exist.

const ROW_HEIGHT = 20;
/** Rows in sight at most, which leaves the flame graph room on a laptop's screen. */
const VISIBLE_ROWS = 9;
/** Enough of a stack to tell one place from another. */
const TIP_FRAMES = 8;

class Timeline {
	/**
	 * @param {Stacks} stacks
	 * @param {Choice} choice
	 */
	constructor(stacks, choice) {
		this.stacks = stacks;
		this.choice = choice;
		this.run = choice.run;
		this.durationUs = this.run.threads.reduce(
			(most, thread) => Math.max(most, thread.durationUs),
			1,
		);
		this.scale = d3.scaleLinear([0, this.durationUs], [0, 1]);
		this.brush = d3.brushX().on("brush end", this.brushed.bind(this));
		/** The row that was last clicked, where a Shift-click's range starts. */
		this.anchor = 0;
		this.drawSoon = oncePerFrame(() => this.draw());
		this.listen();
	}

	listen() {
		const filter = inputById("thread-filter");
		const { all } = this.choice;
		filter.oninput = () => {
			const matches = matcher(filter.value);
			const listed = all.filter((thread) => matches(this.run.threads[thread].label));
			this.choice.change({ listed, picked: new Set() });
		};
		byId("magnify").onclick = () => this.showTime(/** @type {Interval} */ (this.choice.range));
		byId("reset").onclick = () => {
			filter.value = "";
			this.choice.change({ listed: all, picked: new Set(), range: null });
			this.showTime([0, this.durationUs]);
		};
		byId("rows").onscroll = this.drawSoon;
		byId("brush").onpointermove = (event) => this.describe(event);
		byId("brush").onpointerleave = hideTip;
		this.choice.addEventListener("change", this.drawSoon);
		matchMedia("(prefers-color-scheme: dark)").onchange = this.drawSoon;
		new ResizeObserver(() => this.showTime(this.scale.domain())).observe(byId("axis"));
	}

	/**
	 * Shows the given threads and nothing else, or all of them if these were shown already.
	 * @param {number[]} threads
	 */
	showOnly(threads) {
		inputById("thread-filter").value = "";
		this.choice.change({
			listed: this.choice.listed === threads ? this.choice.all : threads,
			picked: new Set(),
		});
	}

	/** @param {Interval} interval */
	showTime(interval) {
		const width = byId("axis").clientWidth;
		this.scale.domain(interval).range([0, width]);
		const axis = d3
			.axisTop(this.scale)
			.ticks(width / 110)
			.tickSizeOuter(0);
		d3.select("#axis g").call(axis.tickFormat(formatDuration));
		this.brush.extent([
			[0, 0],
			[width, VISIBLE_ROWS * ROW_HEIGHT],
		]);
		if (this.run.timed)
			d3.select("#brush g")
				.call(this.brush)
				.call(this.brush.move, this.choice.range?.map(this.scale));
		this.draw();
	}

	/** @param {{selection: Interval | null, sourceEvent?: Event}} event */
	brushed({ selection, sourceEvent }) {
		if (!sourceEvent) return;
		const wide = selection && selection[1] > selection[0];
		this.choice.change({
			range: wide ? /** @type {Interval} */ (selection.map(this.scale.invert)) : null,
		});
	}

	firstRow() {
		return Math.floor(byId("rows").scrollTop / ROW_HEIGHT);
	}

	draw() {
		const { listed } = this.choice;
		const height = Math.min(listed.length, VISIBLE_ROWS) * ROW_HEIGHT;
		byId("rows").style.setProperty("--height", `${height}px`);
		byId("rows").style.setProperty("--full-height", `${listed.length * ROW_HEIGHT}px`);

		const first = this.firstRow();
		const threads = listed.slice(first, first + VISIBLE_ROWS);
		this.drawLabels(threads, first);
		this.drawLanes(threads, height);
		this.drawStatus();
	}

	drawStatus() {
		const { range } = this.choice;
		const count = this.choice.threads().length;
		const all = this.run.threads.length;
		const [from, to] = this.scale.domain();
		const threads = count < all ? `${formatCount(count)} of ${formatCount(all)}` : formatCount(all);
		const time = range
			? `, ${formatDuration(range[1] - range[0])} from ${this.clock(range[0])}`
			: "";
		byId("chosen").textContent = `${threads} thread${all === 1 ? "" : "s"}${time}`;
		byId("magnify").hidden = !range;
		byId("reset").hidden = count === all && !range && to - from === this.durationUs;
	}

	/** @param {number} us */
	clock(us) {
		const { startUnixMs } = this.run;
		if (!startUnixMs) return formatDuration(us);
		return `${new Date(startUnixMs + us / 1000).toISOString().slice(-13, -1)} UTC`;
	}

	/**
	 * Buttons are reused, so that the one with the keyboard's focus keeps it.
	 * @param {number[]} threads
	 * @param {number} first
	 */
	drawLabels(threads, first) {
		const labels = byId("labels");
		while (labels.children.length < threads.length) labels.append(element("button", ""));
		while (labels.children.length > threads.length) labels.lastChild?.remove();
		labels.querySelectorAll("button").forEach((button, row) => {
			button.textContent = button.title = this.run.threads[threads[row]].label;
			button.setAttribute("aria-pressed", String(this.choice.picked.has(threads[row])));
			button.onclick = (event) => this.pick(first + row, event.shiftKey);
		});
	}

	/**
	 * @param {number} row
	 * @param {boolean} extend
	 */
	pick(row, extend) {
		const { listed, picked } = this.choice;
		if (extend)
			for (const thread of listed.slice(Math.min(row, this.anchor), Math.max(row, this.anchor) + 1))
				picked.add(thread);
		else if (!picked.delete(listed[row])) picked.add(listed[row]);
		this.anchor = row;
		this.choice.change({ picked });
	}

	/**
	 * @param {number[]} threads
	 * @param {number} height
	 */
	drawLanes(threads, height) {
		const canvas = /** @type {HTMLCanvasElement} */ (byId("lanes"));
		const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		const style = getComputedStyle(canvas);
		const colours = this.stacks.data.channels.map((name) =>
			style.getPropertyValue(channelProperty(name)),
		);
		const { picked } = this.choice;
		canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
		canvas.height = Math.round(height * devicePixelRatio);
		context.scale(1, devicePixelRatio);
		threads.forEach((thread, row) => {
			const columns = this.columns(this.run.threads[thread], canvas.width);
			context.globalAlpha = picked.size && !picked.has(thread) ? 0.3 : 1;
			drawLane(context, columns, colours, row * ROW_HEIGHT + 2, ROW_HEIGHT - 4);
		});
	}

	/**
	 * For each channel, the time that a thread spent in it under each column of pixels.
	 * @param {Thread} thread
	 * @param {number} width
	 */
	columns(thread, width) {
		const { channels, placeChannels } = this.stacks.data;
		const [from, to] = this.scale.domain();
		const columns = channels.map(() => new Float32Array(width));
		visitSpans(thread, [from, to], (start, end, place, samples) => {
			const left = ((start - from) * width) / (to - from);
			const right = ((end - from) * width) / (to - from);
			const column = columns[placeChannels[place]];
			for (let x = Math.floor(left); x < right; x++)
				column[x] += (samples * (Math.min(right, x + 1) - Math.max(left, x))) / (right - left);
		});
		return columns;
	}

	/** @param {MouseEvent} event */
	describe(event) {
		const { left, top } = byId("lanes").getBoundingClientRect();
		const row = this.firstRow() + Math.floor((event.clientY - top) / ROW_HEIGHT);
		const thread = this.run.threads[this.choice.listed[row]];
		const us = this.scale.invert(event.clientX - left);
		hideTip();
		if (!thread || event.buttons) return;

		// Spans overlap in a long recording: tell of the one with the most samples.
		let best = { length: 0, place: 0, samples: 0 };
		visitSpans(thread, [0, Infinity], (start, end, place, samples) => {
			if (start <= us && us < end && samples > best.samples)
				best = { length: end - start, place, samples };
		});
		if (!best.samples) return;
		const { channels, placeChannels, waits, placeWaits } = this.stacks.data;
		const channel = channels[placeChannels[best.place]];
		showTip(event, [
			this.run.timed ? `${thread.label} at ${this.clock(us)}` : thread.label,
			this.run.timed ? `${channel} for ${formatDuration(best.length)}` : channel,
			waits[placeWaits[best.place]],
			this.stacks.leafNames(best.place, TIP_FRAMES).join(" < "),
		]);
	}
}

/**
 * Divides each column's height among its channels, so that brief states stay in sight.
 * @param {CanvasRenderingContext2D} context
 * @param {Float32Array[]} columns
 * @param {string[]} colours
 * @param {number} top
 * @param {number} height
 */
function drawLane(context, columns, colours, top, height) {
	const totals = columns[0].map((_, x) => columns.reduce((sum, column) => sum + column[x], 0));
	const bottoms = new Float32Array(totals.length).fill(top + height);
	columns.forEach((column, channel) => {
		context.fillStyle = colours[channel];
		column.forEach((samples, x) => {
			if (!samples) return;
			const part = (height * samples) / totals[x];
			context.fillRect(x, (bottoms[x] -= part), 1, part);
		});
	});
}
