/** Builds lists that mostly have one item. */

/** `list.push(item)`, but for the 17 slots that an empty array would reserve. Use what it returns. */
export function appended<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  list.push(item);
  return list;
}
