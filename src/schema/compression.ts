/** The `compression` option: Cassandra's compressors, and the sub-options that each understands. */
import { ConfigurationError } from '../base/errors.ts';
import { isDecimal, isInt, MAX_INT, qualifiedClass, type SubOptions } from './setting.ts';

type Checks = Readonly<Record<string, (value: string) => boolean>>;

const PACKAGE = 'org.apache.cassandra.io.compress';

function between(least: number, most: number): (value: string) => boolean {
  return (value) => isInt(value) && Number(value) >= least && Number(value) <= most;
}

const COMPRESSORS: ReadonlyMap<string, Checks> = new Map(
  Object.entries<Checks>({
    [`${PACKAGE}.DeflateCompressor`]: {},
    [`${PACKAGE}.LZ4Compressor`]: {
      lz4_compressor_type: (value) => value === 'fast' || value === 'high',
      lz4_high_compressor_level: between(1, 17),
    },
    [`${PACKAGE}.NoopCompressor`]: {},
    [`${PACKAGE}.SnappyCompressor`]: {},
    [`${PACKAGE}.ZstdCompressor`]: { compression_level: between(-131072, 22) },
  }),
);

/** Returns the option as Cassandra shows it back: `{ enabled: 'false' }`, or a class and a chunk length. */
export function parseCompression(options: SubOptions): SubOptions {
  const { enabled = 'true', ...given } = options;
  if (enabled.toLowerCase() !== 'true' || Object.keys(options).length === 0) {
    if (Object.keys(given).length === 0) return { enabled: 'false' };
    throw new ConfigurationError("If the 'enabled' option is set to false no other options must be specified");
  }

  const { class: name, chunk_length_in_kb = '16', min_compress_ratio = '0', ...others } = given;
  if (name === undefined) throw new ConfigurationError("Missing sub-option 'class' for the 'compression' option.");
  if (name === '') {
    throw new ConfigurationError("The 'class' option must not be empty. To disable compression use 'enabled' : false");
  }
  const compressor = qualifiedClass(name, PACKAGE);
  const checks = COMPRESSORS.get(compressor);
  if (!checks) throw new ConfigurationError(`Could not create Compression for type ${compressor}`);
  for (const [key, value] of Object.entries(others)) {
    if (!Object.hasOwn(checks, key)) throw new ConfigurationError(`Unknown compression options ${key}`);
    if (!checks[key](value)) throw new ConfigurationError(`Invalid value [${value}] for parameter '${key}'`);
  }
  return {
    chunk_length_in_kb: parseChunkLength(chunk_length_in_kb),
    class: compressor,
    ...parseRatio(min_compress_ratio),
    ...others,
  };
}

function parseChunkLength(text: string): string {
  if (!isInt(text)) throw new ConfigurationError('Invalid value for chunk_length_in_kb');
  const kb = Number(text);
  if (kb > MAX_INT / 1024) throw new ConfigurationError(`Value of chunk_length_in_kb is too large (${kb})`);
  if (kb <= 0) throw new ConfigurationError('Invalid negative or null chunk_length_in_kb');
  if ((kb & (kb - 1)) !== 0) throw new ConfigurationError('chunk_length_in_kb must be a power of 2');
  return String(kb);
}

function parseRatio(text: string): SubOptions {
  if (!isDecimal(text)) throw new ConfigurationError('Invalid value for min_compress_ratio');
  const ratio = Number(text);
  if (ratio === 0) return {};
  if (ratio < 0) throw new ConfigurationError('Invalid negative min_compress_ratio');
  if (ratio < 1) throw new ConfigurationError('min_compress_ratio can either be 0 or greater than or equal to 1');
  return { min_compress_ratio: Number.isInteger(ratio) ? ratio.toFixed(1) : String(ratio) };
}
