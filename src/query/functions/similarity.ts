/** How alike two float vectors are, as a score that is greater for closer ones. */
import { InvalidRequestError } from '../../base/errors.ts';
import { viewOf } from '../../base/slice.ts';
import type { VectorType } from '../../types/data-type.ts';
import { FLOAT, vectorOf } from '../../types/types.ts';
import { type Call, type Definitions, type ScalarFunction, strict } from './function.ts';
import { GenericCall } from './generic.ts';

const { fround } = Math;

/** Sums over the pairs of elements, in single precision as Cassandra does. */
function sumOf(a: DataView, b: DataView, term: (x: number, y: number) => number): number {
  let sum = 0;
  for (let at = 0; at < a.byteLength; at += 4) sum = fround(sum + fround(term(a.getFloat32(at), b.getFloat32(at))));
  return sum;
}

const product = (x: number, y: number) => x * y;
const squaredGap = (x: number, y: number) => fround(x - y) ** 2;

function cosine(a: DataView, b: DataView): number {
  const norms = [sumOf(a, a, product), sumOf(b, b, product)];
  if (norms.includes(0))
    throw new InvalidRequestError("Function system.similarity_cosine doesn't support all-zero vectors.");
  return fround(sumOf(a, b, product) / Math.sqrt(norms[0] * norms[1]));
}

function similarity(call: Call, score: (a: DataView, b: DataView) => number): ScalarFunction {
  const generic = new GenericCall(call, ['vector<float, n>', 'vector<float, n>']);
  const own = call.args.map(({ arrayLength, preferredType }) =>
    arrayLength === undefined ? preferredType : vectorOf(FLOAT, arrayLength),
  );
  const types = own.map((known, i): VectorType => {
    const type = known ?? generic.typeOf(i, own[1 - i]);
    if (type.kind !== 'vector' || type.element !== FLOAT) throw generic.mismatch(i, 'a float vector argument', type);
    return type;
  });
  if (types[0].dimension !== types[1].dimension)
    throw new InvalidRequestError('All arguments must have the same vector dimensions');
  return strict(types, FLOAT, (a, b) => FLOAT.encode(score(viewOf(a), viewOf(b))));
}

export const SIMILARITY_FUNCTIONS: Definitions = {
  similarity_cosine: (call) => similarity(call, (a, b) => fround(1 + cosine(a, b)) / 2),
  similarity_dot_product: (call) => similarity(call, (a, b) => fround(1 + sumOf(a, b, product)) / 2),
  similarity_euclidean: (call) => similarity(call, (a, b) => 1 / fround(1 + sumOf(a, b, squaredGap))),
};
