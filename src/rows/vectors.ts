/** Float vectors, as a vector index measures them. */
import { InvalidRequestError } from '../base/errors.ts';
import { viewOf } from '../base/slice.ts';
import type { Similarity } from '../schema/indexes.ts';

/** Sums of squares of greater elements overflow single precision. */
const MAX_ELEMENT = Math.fround(1e17);

export function floatsOf(value: Buffer): Float32Array {
  const view = viewOf(value);
  const floats = new Float32Array(value.length / 4);
  for (let i = 0; i < floats.length; i++) floats[i] = view.getFloat32(4 * i);
  return floats;
}

/** Why a vector has no distance to others, if it has none. */
export function flawOf(vector: Float32Array, similarity: Similarity): string | undefined {
  let isZero = true;
  for (let i = 0; i < vector.length; i++) {
    const element = vector[i];
    if (!Number.isFinite(element)) return `non-finite value at vector[${i}]=${element}`;
    if (Math.abs(element) > MAX_ELEMENT) return `Out-of-bounds value at vector[${i}]=${element}`;
    if (element !== 0) isZero = false;
  }
  return isZero && similarity === 'cosine'
    ? 'Zero vectors cannot be indexed or queried with cosine similarity'
    : undefined;
}

export function checkedFloatsOf(value: Buffer, similarity: Similarity): Float32Array {
  const vector = floatsOf(value);
  const flaw = flawOf(vector, similarity);
  if (flaw !== undefined) throw new InvalidRequestError(flaw);
  return vector;
}

/** Less for the vectors that are more like `query`. It only serves to rank them. */
export function distanceOf(query: Float32Array, vector: Float32Array, similarity: Similarity): number {
  let product = 0;
  let squares = 0;
  if (similarity === 'euclidean') {
    for (let i = 0; i < query.length; i++) squares += (query[i] - vector[i]) * (query[i] - vector[i]);
    return squares;
  }
  for (let i = 0; i < query.length; i++) {
    product += query[i] * vector[i];
    squares += vector[i] * vector[i];
  }
  return similarity === 'cosine' ? -product / Math.sqrt(squares) : -product;
}
