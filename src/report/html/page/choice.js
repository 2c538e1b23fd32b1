// Which threads and which stretch of time are chosen, and the samples that this leaves.

/**
 * @param {Thread} thread
 * @param {Interval} interval
 * @param {(start: number, end: number, place: number, samples: number) => void} visit
 *     Gets each span, cut to the interval.
 */
function visitSpans({ spans }, [from, to], visit) {
	for (let i = 0; i < spans.length && spans[i] < to; i += 4) {
		const start = Math.max(spans[i], from);
		const end = Math.min(spans[i + 1], to);
		if (end > start)
			visit(start, end, spans[i + 2], (spans[i + 3] * (end - start)) / (spans[i + 1] - spans[i]));
	}
}

/**
 * The threads of the findings, and then the others from the least idle down.
 * @param {Data} data
 * @param {Run} run
 */
function threadsByInterest({ channels, placeChannels }, { threads, findings }) {
	const idle = channels.indexOf("idle");
	const work = threads.map((thread) => {
		let sum = 0;
		visitSpans(thread, [0, Infinity], (_start, _end, place, samples) => {
			if (placeChannels[place] !== idle) sum += samples;
		});
		return sum;
	});
	const rest = [...threads.keys()].sort((a, b) => work[b] - work[a]);
	return [...new Set([...findings.flatMap((finding) => finding.threads), ...rest])];
}

class Choice extends EventTarget {
	/**
	 * @param {Data} data
	 * @param {Run} run
	 */
	constructor(data, run) {
		super();
		this.run = run;
		this.placeCount = data.placeNodes.length;
		this.all = threadsByInterest(data, run);
		/** The threads that the filter lets through. */
		this.listed = this.all;
		/** @type {Set<number>} If there are none, all that are listed count. */
		this.picked = new Set();
		/** @type {Interval | null} */
		this.range = null;
	}

	/** @param {Partial<Pick<Choice, "listed" | "picked" | "range">>} changes */
	change(changes) {
		Object.assign(this, changes);
		this.dispatchEvent(new Event("change"));
	}

	threads() {
		return this.picked.size ? [...this.picked] : this.listed;
	}

	/** The average number of chosen threads at each place, during the chosen time. */
	weights() {
		const [from, to] = this.range ?? [0, Infinity];
		const weights = new Float64Array(this.placeCount);
		for (const index of this.threads()) {
			const thread = this.run.threads[index];
			const rounds = (thread.rounds * (Math.min(to, thread.durationUs) - from)) / thread.durationUs;
			if (rounds <= 0) continue;
			visitSpans(thread, [from, to], (_start, _end, place, samples) => {
				weights[place] += samples / rounds;
			});
		}
		return weights;
	}
}
