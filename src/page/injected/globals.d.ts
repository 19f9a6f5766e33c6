// Given to both bundles by script.rs.

/** A random name for our globals and events, so that no page can collide with them. */
declare const KEY: string;
/** Whether the agent runs among the page's own globals. */
declare const SHARED_WORLD: boolean;
