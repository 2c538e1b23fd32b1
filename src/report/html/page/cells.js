// Choosing what to draw of a tree. Each cell costs several elements, so their number is bounded
// whatever the size of the profile; all that is left out can be reached by zooming.

/** About what a browser lays out in a tenth of a second. */
const MAX_CELLS = 1500;
/** Narrower cells cannot be pointed at. */
const MIN_CELL_PIXELS = 3;
/** More than the deepest ordinary stack, and far less than overflows the library's recursion. */
const MAX_ROWS = 250;
/** Of a stretch of frames with no branch, this many are drawn at each end. */
const STRETCH_END_ROWS = 30;
/** A bundle of narrow siblings is wide enough for its caption. */
const BUNDLE_PIXELS = 90;
/** Of the callers of the box that was zoomed to, this many are drawn below the root. */
const ANCESTOR_ROWS = 4;

/**
 * @param {Cell | undefined} parent
 * @param {Box} box
 * @param {Box[]} skipped
 * @param {string[]} names
 */
function addCell(parent, box, skipped, names) {
	const name = box.caption ?? (box.name < 0 ? "all" : names[box.name] || " ");
	/** @type {Cell} */
	const cell = { name, value: box.total, children: [], box, parent, skipped };
	parent?.children.push(cell);
	return cell;
}

/**
 * The boxes from the root down to a cell's.
 * @param {Cell} cell
 */
function pathTo(cell) {
	const parts = [];
	for (let at = /** @type {Cell | undefined} */ (cell); at; at = at.parent)
		parts.push([...at.skipped, at.box]);
	return parts.reverse().flat();
}

/**
 * One box in place of several siblings.
 * @param {Box[]} siblings
 * @returns {Box}
 */
function bundle(siblings) {
	/** @param {(box: Box) => number} part */
	const sum = (part) => siblings.reduce((total, box) => total + part(box), 0);
	return {
		name: -1,
		caption: `${formatCount(siblings.length)} more`,
		weights: siblings[0].weights.map((_, channel) => sum((box) => box.weights[channel])),
		total: sum((box) => box.total),
		children: () => siblings,
	};
}

/**
 * Bundles the siblings that are too narrow to draw, since a gap would read as time in their caller.
 * @param {Box[]} narrow
 * @param {Scale} scale
 */
function bundles(narrow, { pixels, perPixel }) {
	// Once a bundle is zoomed to, so many fit across the graph with room to spare.
	const enough = pixels / (2 * MIN_CELL_PIXELS);
	const made = [];
	for (let from = 0, to = 1, total = 0; to <= narrow.length; to++) {
		total += narrow[to - 1].total;
		const full = to - from >= enough && total >= BUNDLE_PIXELS * perPixel;
		if (!full && to < narrow.length) continue;
		if (total >= MIN_CELL_PIXELS * perPixel) made.push(bundle(narrow.slice(from, to)));
		from = to;
		total = 0;
	}
	return made;
}

/**
 * A box, and the descendants that follow it without a branch.
 * @param {Box} box
 */
function stretchFrom(box) {
	const stretch = [box];
	for (let next; (next = box.children()[0]) && sameWidth(box, next); box = next) stretch.push(next);
	return stretch;
}

/**
 * Adds a stretch's cells, one under another, without its middle if it is long. Returns the last.
 * @param {Cell} parent
 * @param {Box[]} stretch
 * @param {string[]} names
 */
function addStretch(parent, stretch, names) {
	const end = STRETCH_END_ROWS;
	if (stretch.length <= 3 * end)
		return stretch.reduce((at, box) => addCell(at, box, [], names), parent);

	const [first, ...hidden] = stretch.slice(end, -end);
	const gap = { ...first, caption: `… ${formatCount(hidden.length + 1)} frames …` };
	let at = addStretch(parent, [...stretch.slice(0, end), gap], names);
	at = addCell(at, stretch[stretch.length - end], hidden, names);
	return addStretch(at, stretch.slice(1 - end), names);
}

/**
 * Adds the cells below `top`. Those narrower than `openPixels` get one cell for all their children.
 * Returns whether they were few enough.
 * @param {Cell} top
 * @param {number} openPixels
 * @param {Scale} scale
 * @param {string[]} names
 */
function addDescendants(top, openPixels, scale, names) {
	const queue = [{ cell: top, rows: 0 }];
	/** @param {Box} box */
	const isOpen = (box) => box.total >= openPixels * scale.perPixel;
	let count = 0;
	for (const { cell, rows } of queue) {
		const children = cell.box.children();
		if (cell !== top && (rows >= MAX_ROWS || !isOpen(cell.box))) {
			if (children.length) addCell(cell, { ...bundle(children), caption: "…" }, [], names);
			count++;
			continue;
		}
		const wide = children.filter((box) => box.total >= MIN_CELL_PIXELS * scale.perPixel);
		for (const box of wide) {
			const stretch = isOpen(box) ? stretchFrom(box) : [box];
			const added = Math.min(stretch.length, 3 * STRETCH_END_ROWS);
			queue.push({ cell: addStretch(cell, stretch, names), rows: rows + added });
			count += added;
		}
		for (const box of bundles(children.slice(wide.length), scale)) addCell(cell, box, [], names);
		if (count > MAX_CELLS && openPixels <= scale.pixels) return false;
	}
	return true;
}

/**
 * The cells for a graph that is zoomed to the last box of `path`.
 * @param {Box[]} path From the root.
 * @param {number} pixels
 * @param {string[]} names
 */
function chooseCells(path, pixels, names) {
	const focus = path[path.length - 1];
	const root = addCell(undefined, path[0], [], names);
	const firstDrawn = Math.max(1, path.length - 1 - ANCESTOR_ROWS);
	let top = root;
	for (let i = firstDrawn; i < path.length; i++) {
		top.value = focus.total;
		top.ancestor = true;
		top = addCell(top, path[i], i === firstDrawn ? path.slice(1, i) : [], names);
	}

	const scale = { pixels, perPixel: focus.total / pixels };
	for (let open = MIN_CELL_PIXELS; !addDescendants(top, open, scale, names); open *= 1.5)
		top.children = [];
	return root;
}
