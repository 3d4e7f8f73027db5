/** The `mask_*` functions, which hide all or part of a value. */
import { createHash } from 'node:crypto';
import { InvalidRequestError } from '../../base/errors.ts';
import type { DataType, NativeName } from '../../types/data-type.ts';
import { packFields, packItems } from '../../types/packing.ts';
import { ASCII, BLOB, INT, isCollection, subtypesOf, TEXT } from '../../types/types.ts';
import { packVector } from '../../types/vector.ts';
import type { Call, ScalarFunction } from './function.ts';
import { GenericCall } from './generic.ts';
import { leastTimeuuid } from './time.ts';

/** It needs nothing of the node, so it can also mask a column. */
interface MaskFunction extends ScalarFunction {
  run(args: readonly (Buffer | null)[]): Buffer | null;
}

/** As literals; any other native type's is `0`. */
const DEFAULT_MASKS: Partial<Record<NativeName, string>> = {
  ascii: '****',
  text: '****',
  blob: '',
  boolean: 'false',
  date: '1970-01-01',
  duration: '0s',
  uuid: '00000000-0000-0000-0000-000000000000',
};

const MAX_DEFAULT_MASK_BYTES = 1024 * 1024;

/** The digests that both Java and Node have, under Java's names. */
const DIGESTS = /^(?:MD5|SHA-?1?|SHA-?(?:224|256|384|512)|SHA-512\/(?:224|256)|SHA3-(?:224|256|384|512))$/i;

function defaultMask(type: DataType): Buffer {
  if (type.cql === 'timeuuid') return leastTimeuuid(0n);
  if (type.kind === 'native') return type.parse(DEFAULT_MASKS[type.cql] ?? '0');
  if (isCollection(type)) return packItems(type.kind, []);
  // A vector's dimension, or user types that repeat each other, can make a short type stand for a huge value.
  let size = 0;
  const copies = type.kind === 'vector' ? type.dimension : 1;
  const parts = subtypesOf(type).map((inner) => {
    const part = defaultMask(inner);
    size += copies * (part.length + 1);
    if (size > MAX_DEFAULT_MASK_BYTES) throw new RangeError(`The mask would have over ${MAX_DEFAULT_MASK_BYTES} bytes`);
    return part;
  });
  return type.kind === 'vector' ? packVector(type, Array<Buffer>(copies).fill(parts[0])) : packFields(parts);
}

/** A function that returns the type of its first argument. */
function masking(
  call: Call,
  parameters: readonly string[],
  runFor: (type: DataType) => MaskFunction['run'],
): MaskFunction {
  const type = new GenericCall(call, parameters).typeOf(0, call.receiver);
  return { kind: 'scalar', parameters: parameters.map(() => type), returns: type, run: runFor(type) };
}

function partial(call: Call, inner: boolean): MaskFunction {
  const generic = new GenericCall(call, ['[text|varchar|ascii]', 'int', 'int', '[text]'], 1);
  const allowed = [[TEXT, ASCII], [INT], [INT], [TEXT]];
  const [returns] = call.args.map((_, i) => generic.oneOf(i, allowed[i]));
  return {
    kind: 'scalar',
    parameters: [returns, INT, INT, TEXT].slice(0, call.args.length),
    returns,
    run([value, first, last, paddingValue]) {
      const padding = paddingValue?.toString() ?? '*';
      if (padding.length !== 1) {
        throw new InvalidRequestError(
          `The padding argument for function system.${call.name} should be single-character, but '${padding}' has ${padding.length} characters.`,
        );
      }
      if (value === null) return null;
      const units = value.toString().split('');
      const [head, tail] = [first, last].map((count) => (count?.length ? INT.decode(count) : 0));
      const masked = units
        .map((unit, i) => ((i >= head && i < units.length - tail) === inner ? padding : unit))
        .join('');
      // Half of a masked surrogate pair is written as Java writes it.
      return (returns === ASCII ? ASCII : TEXT).parse(masked.replace(/\p{Surrogate}/gu, '?'));
    },
  };
}

function hash(call: Call): MaskFunction {
  const generic = new GenericCall(call, ['any', '[text]'], 1);
  const parameters = [generic.typeOf(0), TEXT].slice(0, call.args.length);
  if (parameters.length > 1) generic.oneOf(1, [TEXT]);
  return {
    kind: 'scalar',
    parameters,
    returns: BLOB,
    run([value, name]) {
      const algorithm = name?.toString() ?? 'SHA-256';
      if (!DIGESTS.test(algorithm)) throw new InvalidRequestError(`Hash algorithm not found: ${algorithm}`);
      return (
        value &&
        createHash(algorithm.replace(/^SHA-?$/i, 'SHA1'))
          .update(value)
          .digest()
      );
    },
  };
}

export const MASKING_FUNCTIONS: Readonly<Record<string, (call: Call) => MaskFunction>> = {
  mask_null: (call) => masking(call, ['any'], () => () => null),
  mask_default: (call) => masking(call, ['any'], (type) => () => defaultMask(type)),
  mask_replace: (call) => masking(call, ['any', 'any'], () => (args) => args[1]),
  mask_inner: (call) => partial(call, true),
  mask_outer: (call) => partial(call, false),
  mask_hash: hash,
};
