// Finds variables by their names, descriptions and signals.

/**
 * Without case or accents, so that "olpumpe" and "ÖLPUMPE" both find "Ölpumpe".
 * @param {string} text
 */
function folded(text) {
  return text.normalize("NFKD").toLowerCase().toUpperCase().replace(/[\u0300-\u036f]/g, "");
}

/**
 * @param {import("../twin/types.js").Info} info
 * @param {string[]} names
 * @returns {(query: string) => string[]} The names that have every word of the query.
 */
export function variableSearch({ variables, signals }, names) {
  const texts = new Map(
    names.map((name) => [name, folded(`${name} ${variables[name].description ?? ""}`)]),
  );
  for (const [signal, { variable }] of Object.entries(signals)) {
    texts.set(variable, `${texts.get(variable)} ${folded(signal)}`);
  }
  return (query) => {
    const words = folded(query).split(/\s+/);
    return names.filter((name) => words.every((word) => texts.get(name)?.includes(word)));
  };
}
