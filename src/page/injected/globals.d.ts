// Given to both bundles by script.rs.

/** A random name for our globals and events, so that no page can collide with them. */
declare const KEY: string;
/** Whether the agent runs among the page's own globals. */
declare const SHARED_WORLD: boolean;

// The types that many modules use.
type Point = { x: number; y: number };
type Rendering = import("./drawn.js").Rendering;
type Item = import("./items.js").Item;
type Box = import("./outline.js").Box;
type Outline = import("./outline.js").Outline;
type TextRun = import("./outline.js").TextRun;
type Work = import("./probe/work.js").Work;
