/** Every native function, by name. */
import { InvalidRequestError } from '../../base/errors.ts';
import { Keys } from '../../rows/keys.ts';
import { BIGINT } from '../../types/types.ts';
import { AGGREGATES } from './aggregates.ts';
import { CLOCK_FUNCTIONS } from './clock.ts';
import { COLLECTION_FUNCTIONS } from './collections.ts';
import { BLOB_CONVERSIONS, CASTS } from './conversions.ts';
import type { Call, Definition, Definitions, ScalarFunction } from './function.ts';
import { JSON_FUNCTIONS } from './json.ts';
import { MASKING_FUNCTIONS } from './masking.ts';
import { MATH_FUNCTIONS } from './math.ts';
import { OPERATORS } from './operators.ts';
import { SIMILARITY_FUNCTIONS } from './similarity.ts';
import { TIME_FUNCTIONS } from './time.ts';

/** The least token, which no stored key has. */
const EMPTY_KEY_TOKEN = BIGINT.encode(-(2n ** 63n));

function token({ table }: Call): ScalarFunction {
  if (!table) throw new InvalidRequestError('No receiver table has been specified for function system.token');
  const keys = new Keys(table);
  return {
    kind: 'scalar',
    parameters: table.partitionKey.map((column) => column.type),
    returns: BIGINT,
    run(args) {
      if (!args.every((arg) => arg !== null)) return null;
      return args.length === 1 && args[0].length === 0 ? EMPTY_KEY_TOKEN : keys.token(args);
    },
  };
}

/** Adds the names from before Cassandra 5.0, which had no underscores. */
function withOldNames(definitions: Definitions, oldName = (name: string) => name.replaceAll('_', '')): Definitions {
  return {
    ...definitions,
    ...Object.fromEntries(Object.entries(definitions).map(([name, definition]) => [oldName(name), definition])),
  };
}

export const NATIVE_FUNCTIONS: ReadonlyMap<string, Definition> = new Map(
  Object.entries<Definition>({
    token,
    ...withOldNames({ ...CLOCK_FUNCTIONS, ...TIME_FUNCTIONS, ...JSON_FUNCTIONS }),
    ...withOldNames(CASTS, (name) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())),
    ...BLOB_CONVERSIONS,
    ...OPERATORS,
    ...MATH_FUNCTIONS,
    ...AGGREGATES,
    ...COLLECTION_FUNCTIONS,
    ...SIMILARITY_FUNCTIONS,
    ...MASKING_FUNCTIONS,
  }),
);
