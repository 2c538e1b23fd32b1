// Making and finding elements. Text enters the page only as text nodes.

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);
	made.className = className;
	made.append(...children);
	return made;
}

/**
 * Appends items, and after `parent` a button that brings out those past the first `open`.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} items
 * @param {number} open
 */
function appendFolded(parent, items, open) {
	parent.append(...items.slice(0, open));
	if (items.length <= open) return;
	const button = element("button", "more", `${formatCount(items.length - open)} more`);
	(parent.closest("table") ?? parent).after(button);
	button.onclick = () => {
		for (const item of items.slice(open)) parent.append(item);
		button.remove();
	};
}

/**
 * Shows a heading and lines beside the pointer, or above it where they would not fit.
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
function showTip(event, lines) {
	const tip = byId("tip");
	const gap = 14;
	tip.replaceChildren(...lines.map((line) => element("div", "", line)));
	tip.hidden = false;
	const { clientWidth, clientHeight } = document.documentElement;
	const left = Math.min(event.clientX + gap, clientWidth - tip.offsetWidth - gap);
	const fitsBelow = event.clientY + gap + tip.offsetHeight < clientHeight;
	const top = fitsBelow ? event.clientY + gap : event.clientY - gap - tip.offsetHeight;
	tip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

function hideTip() {
	byId("tip").hidden = true;
}

/**
 * A function that runs `work` before the next paint, once however often it is called.
 * @param {() => void} work
 */
function oncePerFrame(work) {
	let due = false;
	return () => {
		if (due) return;
		due = true;
		requestAnimationFrame(() => {
			due = false;
			work();
		});
	};
}

/**
 * A function that runs `work` soon. Work that proves slower than a frame waits for a lull in the
 * calls, so that dragging and typing stay smooth.
 * @param {() => void} work
 */
function atNextLull(work) {
	const frameMs = 16;
	const lullMs = 120;
	let tookMs = 0;
	let timer = 0;
	const run = () => {
		const start = performance.now();
		work();
		tookMs = performance.now() - start;
	};
	return () => {
		clearTimeout(timer);
		timer = setTimeout(run, tookMs > frameMs ? lullMs : 0);
	};
}

/**
 * A test for names that hold the text as it stands or match it as a regular expression, in any case.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
	const literal = text.toLowerCase();
	/** @param {string} name */
	const holds = (name) => name.toLowerCase().includes(literal);
	try {
		const pattern = new RegExp(text, "i");
		return (name) => holds(name) || pattern.test(name);
	} catch {
		return holds;
	}
}

/** @param {number} fraction */
function formatPercent(fraction) {
	return `${(100 * fraction).toFixed(fraction < 0.01 ? 2 : 1)}%`;
}

/**
 * @param {number} weight
 * @param {string} unit
 */
function formatWeight(weight, unit) {
	if (unit === "samples" || weight >= 1000) return formatCount(Math.round(weight));
	return weight.toFixed(weight && weight < 0.1 ? 3 : 2);
}

/**
 * @param {number} change
 * @param {string} unit
 */
function formatChange(change, unit) {
	return `${change < 0 ? "−" : "+"}${formatWeight(Math.abs(change), unit)}`;
}

/** @param {number} count */
function formatCount(count) {
	return count.toLocaleString("en");
}

/** @param {number} us */
function formatDuration(us) {
	const [scale, unit] = us && us < 1e6 ? [1e3, "ms"] : [1e6, "s"];
	return `${Number((us / scale).toFixed(us < 1e4 ? 2 : scale > 1e3 ? 3 : 0))} ${unit}`;
}
