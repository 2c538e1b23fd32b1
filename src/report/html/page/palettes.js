// What colours mean: a thread's state, or growth between two recordings.

/** @param {string} channel */
function channelProperty(channel) {
	return `--${channel.replaceAll(" ", "-")}`;
}

/** @param {string} channel */
function channelColour(channel) {
	return `var(${channelProperty(channel)})`;
}

/**
 * A box has the colour of its commonest state, and a stripe with the share of each.
 * @param {Data} data
 * @param {() => boolean[]} shown
 * @returns {Palette}
 */
function statePalette({ channels, unit }, shown) {
	/** @param {Box} box */
	const states = (box) =>
		channels
			.map((name, channel) => ({
				name,
				share: shown()[channel] ? box.weights[channel] / box.total : 0,
			}))
			.filter((state) => state.share > 0);
	/** @param {Box} box */
	const byShare = (box) => states(box).sort((a, b) => b.share - a.share);
	return {
		fill: (box) => channelColour(byShare(box)[0].name),
		stripe(box) {
			let end = 0;
			const stops = states(box).map(
				({ name, share }) => `${channelColour(name)} 0 ${(end += 100 * share)}%`,
			);
			return stops.length > 1 ? `linear-gradient(to right, ${stops.join()})` : "none";
		},
		describe: (box, root) => [
			`${formatWeight(box.total, unit)} ${unit}, ${formatPercent(box.total / root.total)} of all`,
			byShare(box)
				.map(({ name, share }) => `${formatPercent(share)} ${name}`)
				.join(", "),
		],
	};
}

/**
 * The stronger the colour, the more of the box came or went.
 * @param {Data} data
 * @returns {Palette}
 */
function diffPalette({ unit }) {
	return {
		fill({ weights: [before, after] }) {
			const strength = Math.round((100 * Math.abs(after - before)) / Math.max(before, after));
			return `color-mix(in oklab, var(${after > before ? "--new" : "--old"}) ${strength}%, var(--same))`;
		},
		stripe: () => "none",
		describe: ({ weights: [before, after] }) => [
			`${formatChange(after - before, unit)} ${unit}`,
			`${formatWeight(before, unit)} → ${formatWeight(after, unit)}`,
		],
	};
}
