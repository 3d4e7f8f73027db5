/** A count as the doctor words it. */

/** One that is scaled from a sample says so, and keeps only the digits that mean something. */
export function figure(count: number, estimated = false, about = 'about'): string {
  const digits = String(Math.round(estimated ? Number(count.toPrecision(2)) : count));
  // `toLocaleString` would first load its locales, which stalls a node.
  return (estimated ? `${about} ` : '') + digits.replace(/\B(?=(\d{3})+$)/g, ',');
}
