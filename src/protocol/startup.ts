/** What a client may choose when it connects, and what its choice means for the framing. */
import { ProtocolError } from '../base/errors.ts';
import type { Writer } from '../base/writer.ts';
import { CQL_VERSION } from '../system/versions.ts';
import type { BodyReader } from './body-reader.ts';
import { type BodyCodec, COMPRESSION_NAMES, Lz4, Snappy } from './compression.ts';
import { type Version, VERSION_NAMES } from './envelope.ts';
import { writeString, writeStringList } from './notation.ts';
import { Segments } from './segments.ts';

export interface Framing {
  readonly version: Version;
  /** What the client calls itself. */
  readonly driver?: string;
  readonly codec?: BodyCodec;
  readonly segments?: Segments;
}

const SUPPORTED = Object.entries({
  PROTOCOL_VERSIONS: VERSION_NAMES,
  COMPRESSION: COMPRESSION_NAMES,
  CQL_VERSION: [CQL_VERSION],
});

export function writeSupported(out: Writer): void {
  out.u16(SUPPORTED.length);
  for (const [option, values] of SUPPORTED) {
    writeString(option, out);
    writeStringList(values, out);
  }
}

export function readStartup(body: BodyReader, version: Version): Framing {
  const options = new Map(body.list(() => [body.string().toUpperCase(), body.string()]));
  checkCqlVersion(options.get('CQL_VERSION'));
  const compression = options.get('COMPRESSION')?.toLowerCase();
  if (compression !== undefined && !COMPRESSION_NAMES.includes(compression)) {
    throw new ProtocolError(`Unknown compression algorithm: ${compression}`);
  }
  const lz4 = compression === 'lz4' ? new Lz4() : undefined;
  const driver = options.get('DRIVER_NAME');
  if (version < 5) return { version, driver, codec: compression === 'snappy' ? new Snappy() : lz4 };
  if (compression === 'snappy') throw new ProtocolError('Snappy compression is not supported in protocol V5');
  return { version, driver, segments: new Segments(lz4) };
}

function checkCqlVersion(version: string | undefined): void {
  if (version === undefined) throw new ProtocolError('Missing value CQL_VERSION in STARTUP message');
  if (!/^\d+\.\d/.test(version)) throw new ProtocolError(`Invalid version value: ${version}`);
  if (Number.parseInt(version) < 3) {
    throw new ProtocolError(
      `CQL version ${version} is not supported by the binary protocol (supported version are >= 3.0.0)`,
    );
  }
}
