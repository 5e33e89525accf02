// dygraphs, which index.html loads as a plain script.

/** @type {typeof import("dygraphs").default & {PLUGINS: unknown[], Plugins: {Legend: unknown}}} */
export const Graph = Reflect.get(globalThis, "Dygraph");

// Its legend writes markup and style attributes, even when hidden, and the page's policy forbids those.
Graph.PLUGINS = Graph.PLUGINS.filter((plugin) => plugin !== Graph.Plugins.Legend);
