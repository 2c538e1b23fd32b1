/** What run.c and diff.c write into the page. */
interface Data {
	title: string;
	facts: string[];
	/** What limits the report, or what a diff compares. */
	notes: string[];
	/** Whether to start with leaves first. A diff's nodes then come that way round. */
	invert: boolean;
	/** What weights count. */
	unit: string;
	/** Functions. Where a name was shortened, `fullNames` has the whole one, and else "". */
	names: string[];
	fullNames: string[];
	/** The call tree, each node before its descendants and those before its next sibling. */
	nodeDepths: number[];
	nodeNames: number[];
	/** What a place's samples count as: a state, or a side of a diff. */
	channels: string[];
	/** Places, in the order of their nodes. */
	placeNodes: number[];
	placeChannels: number[];
	/** Of a diff alone. */
	placeWeights: number[];
	movers: { where: string; before: number; after: number }[];
	/** Of a profile alone. */
	waits: string[];
	placeWaits: number[];
	run?: Run;
}

interface Run {
	/** False for a dump or another tool's file, where every span is from 0 to 1. */
	timed: boolean;
	/** 0 if it is not known, or differs among merged recordings. */
	startUnixMs: number;
	threads: Thread[];
	findings: Finding[];
	summary: SummaryRow[];
}

interface Thread {
	label: string;
	/** Of its own recording. */
	rounds: number;
	durationUs: number;
	/** Four numbers a span: its start and its end in microseconds, its place and its samples. */
	spans: number[];
}

interface Finding {
	tag: string;
	headline: string;
	details: string[];
	threads: number[];
}

interface SummaryRow {
	average: number;
	where: string;
	wait: string;
	idle: boolean;
	threads: number[];
}

/** Microseconds from the start of the run. */
type Interval = [number, number];

/** A frame of the flame graph. */
interface Box {
	/** An index into `names`, or -1 where the box stands for something else. */
	name: number;
	caption?: string;
	/** Average threads in each channel, and their sum over the channels that are shown. */
	weights: number[];
	total: number;
	/** Widest first, and worked out at the first call. */
	children: () => Box[];
}

/** A box as it is drawn. `value` is its width. */
interface Cell {
	name: string;
	value: number;
	children: Cell[];
	box: Box;
	parent?: Cell;
	/** The boxes between its parent's and its own that are not drawn. */
	skipped: Box[];
	ancestor?: boolean;
}

/** The graph's width, and the weight that one pixel of it stands for. */
interface Scale {
	pixels: number;
	perPixel: number;
}

/** How a page colours and describes its boxes. */
interface Palette {
	fill: (box: Box) => string;
	stripe: (box: Box) => string;
	describe: (box: Box, root: Box) => string[];
}

/** The libraries in vendor/, which come without types. */
declare const d3: Record<"axisTop" | "brushX" | "flamegraph" | "scaleLinear" | "select", Function>;
