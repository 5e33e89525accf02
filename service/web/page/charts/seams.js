// Cuts the line of an angle where it goes round, so that nothing is drawn across the chart.

/** @typedef {[number, number]} Turn The ends of the turn in which an angle is shown. */

/**
 * The pieces of a line that takes the short way from each point to the next. Each runs up to the
 * seam, and the next comes in from the other side.
 * @template {{time: number, value: number | null}} Point
 * @param {Point[]} points
 * @param {Turn | undefined} turn
 * @returns {Point[][]}
 */
export function cutAtSeams(points, turn) {
  if (!turn) return [points];
  const [low, high] = turn;
  /** @type {Point[][]} */
  const pieces = [[]];
  points.forEach((point, index) => {
    const before = points[index - 1];
    const [from, to] = [before?.value ?? NaN, point.value ?? NaN];
    if (Math.abs(to - from) > (high - low) / 2) {
      const [exit, entry] = to < from ? [high, low] : [low, high];
      const share = (exit - from) / (exit - from + to - entry) || 0;
      const time = before.time + share * (point.time - before.time);
      pieces[pieces.length - 1].push({ ...before, time, value: exit });
      pieces.push([{ ...point, time, value: entry }]);
    }
    pieces[pieces.length - 1].push(point);
  });
  return pieces;
}

/**
 * How far up it is from one value to another, through the seam if need be.
 * @param {number} from
 * @param {number} to
 * @param {Turn | undefined} turn
 */
export function upward(from, to, turn) {
  return turn && to < from ? to - from + turn[1] - turn[0] : to - from;
}
