// The range of a chart's y axis. Neither the first guesses of a twin that has just started
// nor a wild reading may flatten the rest.

/** The band reaches this many standard deviations either side of the estimate. */
export const BAND_SDS = 2;
const PADDING = 0.1;
/** In this first share of a chart, an estimate with this many times the later sd is a guess. */
const [START_SHARE, GUESS_SDS] = [0.03, 3];
/** Of the value, the least that the axis covers, so that rounding does not look like change. */
const NARROWEST = 1e-5;

/**
 * @param {number[]} values
 * @param {number} share
 */
function quantile(values, share) {
  return [...values].sort((a, b) => a - b)[Math.round(share * (values.length - 1))] ?? 0;
}

/**
 * The values that lie no further from the bulk than the bulk is wide.
 * @param {import("./record.js").Reading[]} readings
 */
function tame(readings) {
  const values = readings.filter(({ refused }) => !refused).map(({ value }) => value);
  const [low, high] = [quantile(values, 0.1), quantile(values, 0.9)];
  return values.filter((value) => value >= 2 * low - high && value <= 2 * high - low);
}

/**
 * The edges of the band, no wider than it has been lately, and without a start that was all doubt.
 * @param {import("./plot.js").Estimate[]} estimates
 */
function bandOf(estimates) {
  const [from, to] = [estimates[0].time, estimates[estimates.length - 1].time];
  const lately = estimates.filter(({ time }) => time >= from + (to - from) / 3);
  const widest = lately.reduce((most, { sd }) => Math.max(most, sd), 0);
  return estimates.flatMap(({ time, value, sd }) => {
    const guess = time < from + START_SHARE * (to - from) && sd > GUESS_SDS * widest;
    const reach = BAND_SDS * Math.min(sd, widest);
    return value === null || guess ? [] : [value - reach, value + reach];
  });
}

/**
 * @param {import("./plot.js").Plot} plot With an estimate at least.
 * @returns {[number, number]}
 */
export function valueRange({ estimates, readings, references, fans, threshold, onset }) {
  const values = [
    ...bandOf(estimates),
    ...[readings, ...references].flatMap(tame),
    ...fans.flatMap(({ points }) => points.flatMap(({ low, high }) => [low, high])),
    ...(onset?.levels ?? []),
    ...(threshold === null ? [] : [threshold]),
  ];
  if (values.every((value) => value === 0)) return [-PADDING, 1 + PADDING];
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const padding =
    high > low
      ? Math.max(PADDING * (high - low), NARROWEST * Math.abs(high))
      : PADDING * Math.abs(high);
  return [low - padding, high + padding];
}
