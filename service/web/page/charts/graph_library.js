// dygraphs, which index.html loads as a plain script.

/** @type {typeof import("dygraphs").default & {PLUGINS: unknown[], Plugins: {Legend: unknown}}} */
export const Graph = Reflect.get(globalThis, "Dygraph");

// Even when hidden, its legend writes markup and style attributes, which the page's policy forbids.
Graph.PLUGINS = Graph.PLUGINS.filter((plugin) => plugin !== Graph.Plugins.Legend);
