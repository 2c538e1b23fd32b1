// The stacks, and trees of boxes over them. A tree unfolds only as far as it is looked at.

class Stacks {
	/** @param {Data} data */
	constructor(data) {
		const count = data.nodeDepths.length;
		this.data = data;
		this.parents = new Int32Array(count);
		/** The descendants of node N are the nodes after it and before `ends[N]`. */
		this.ends = new Int32Array(count);
		/** The first place at node N or at a later one. */
		this.firstPlaces = new Int32Array(count + 1);

		/** @type {number[]} */
		const path = [];
		data.nodeDepths.forEach((depth, node) => {
			path[depth] = node;
			this.parents[node] = depth ? path[depth - 1] : 0;
		});
		for (let node = count - 1; node >= 0; node--) {
			const parent = this.parents[node];
			this.ends[node] = Math.max(this.ends[node], node + 1);
			this.ends[parent] = Math.max(this.ends[parent], this.ends[node]);
		}
		for (const node of data.placeNodes) this.firstPlaces[node + 1]++;
		for (let node = 0; node < count; node++) this.firstPlaces[node + 1] += this.firstPlaces[node];
	}

	/**
	 * For each place, whether its stack holds one of the flagged names.
	 * @param {boolean[]} flagged
	 */
	placesThrough(flagged) {
		const { nodeNames, placeNodes } = this.data;
		const through = new Uint8Array(nodeNames.length);
		for (let node = 1; node < through.length; node++)
			through[node] = through[this.parents[node]] || Number(flagged[nodeNames[node]]);
		return placeNodes.map((node) => through[node] > 0);
	}

	/**
	 * The names of a place's innermost frames, leaf first.
	 * @param {number} place
	 * @param {number} limit
	 */
	leafNames(place, limit) {
		const { names, nodeNames, placeNodes } = this.data;
		const found = [];
		for (let node = placeNodes[place]; node && found.length < limit; node = this.parents[node])
			found.push(names[nodeNames[node]]);
		return found;
	}

	/**
	 * Callers first. A node's places are consecutive, so running sums give its weights at once.
	 * @param {Float64Array} weights For each place.
	 * @param {boolean[]} shown For each channel.
	 */
	callTree(weights, shown) {
		const { nodeNames, placeChannels } = this.data;
		const sums = shown.map((_, channel) => {
			const sum = new Float64Array(weights.length + 1);
			for (let place = 0; place < weights.length; place++)
				sum[place + 1] = sum[place] + (placeChannels[place] === channel ? weights[place] : 0);
			return sum;
		});
		/** @type {(node: number) => Box} */
		const boxOf = (node) => {
			const from = this.firstPlaces[node];
			const to = this.firstPlaces[this.ends[node]];
			const own = sums.map((sum) => sum[to] - sum[from]);
			return makeBox(node ? nodeNames[node] : -1, own, shown, () => {
				const children = [];
				for (let child = node + 1; child < this.ends[node]; child = this.ends[child])
					children.push(boxOf(child));
				return children;
			});
		};
		return boxOf(0);
	}

	/**
	 * Leaves first.
	 * @param {Float64Array} weights For each place.
	 * @param {boolean[]} shown For each channel.
	 */
	invertedTree(weights, shown) {
		const { nodeNames, placeChannels, placeNodes } = this.data;
		/** The next node on the way from each place to the root. Each box moves its own places on. */
		const cursors = Int32Array.from(placeNodes);
		/** @type {(name: number, places: number[]) => Box} */
		const boxOf = (name, places) => {
			const own = shown.map(() => 0);
			for (const place of places) own[placeChannels[place]] += weights[place];
			return makeBox(name, own, shown, () => {
				/** @type {Map<number, number[]>} */
				const callers = new Map();
				for (const place of places) {
					const node = cursors[place];
					if (!node) continue;
					cursors[place] = this.parents[node];
					const group = callers.get(nodeNames[node]);
					if (group) group.push(place);
					else callers.set(nodeNames[node], [place]);
				}
				return Array.from(callers, ([caller, group]) => boxOf(caller, group));
			});
		};
		return boxOf(
			-1,
			[...weights.keys()].filter((place) => weights[place] > 0),
		);
	}
}

/**
 * @param {number} name
 * @param {number[]} weights
 * @param {boolean[]} shown
 * @param {() => Box[]} unfold
 * @returns {Box}
 */
function makeBox(name, weights, shown, unfold) {
	/** @type {Box[] | undefined} */
	let children;
	return {
		name,
		weights,
		total: weights.reduce((sum, weight, channel) => (shown[channel] ? sum + weight : sum), 0),
		children: () =>
			(children ??= unfold()
				.filter((child) => child.total > 0)
				.sort((a, b) => (sameWidth(a, b) ? 0 : b.total - a.total))),
	};
}

/**
 * Whether two boxes differ by no more than rounding.
 * @param {Box} a
 * @param {Box} b
 */
function sameWidth(a, b) {
	return Math.abs(a.total - b.total) <= 1e-9 * a.total;
}
