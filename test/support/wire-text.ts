/**
 * Prints a value from its wire bytes without losing any of it. It shares no code with src/types, so that a mistake
 * there cannot hide itself.
 */
import { types } from 'cassandra-driver';
import type { Shape } from './wire-type.ts';

const DAY_MS = 86_400_000n;

/** Vectors store elements of these types without a length. */
const FIXED_SIZES: Readonly<Record<string, number>> = {
  boolean: 1,
  int: 4,
  float: 4,
  bigint: 8,
  double: 8,
  timestamp: 8,
  uuid: 16,
  timeuuid: 16,
};

export function printValue(bytes: Buffer | null, shape: Shape): string {
  if (bytes === null) return 'null';
  if (shape.kind === 'scalar') return printScalar(bytes, shape.name);
  if (bytes.length === 0) return '(empty)';
  switch (shape.kind) {
    case 'list':
      return `[${printParts(bytes.subarray(4), shape.parts).join(', ')}]`;
    case 'set':
      return `{${printParts(bytes.subarray(4), shape.parts).join(', ')}}`;
    case 'map': {
      const parts = printParts(bytes.subarray(4), shape.parts);
      return `{${parts.flatMap((part, i) => (i % 2 ? [`${parts[i - 1]}: ${part}`] : [])).join(', ')}}`;
    }
    case 'tuple':
      return `(${printParts(bytes, shape.parts).join(', ')})`;
    case 'user': {
      const shapes = shape.fields.map((field) => field.type);
      const parts = printParts(bytes, shapes);
      return `{${shape.fields.map((field, i) => `${field.name}: ${parts[i] ?? 'null'}`).join(', ')}}`;
    }
    default:
      return `[${printVector(bytes, shape).join(', ')}]`;
  }
}

/** Prints a run of length-prefixed values, whose types repeat `shapes`. */
function printParts(bytes: Buffer, shapes: readonly Shape[]): string[] {
  const parts: string[] = [];
  for (let at = 0; at < bytes.length;) {
    const length = bytes.readInt32BE(at);
    const end = at + 4 + Math.max(length, 0);
    parts.push(printValue(length < 0 ? null : bytes.subarray(at + 4, end), shapes[parts.length % shapes.length]));
    at = end;
  }
  return parts;
}

function fixedSize(shape: Shape): number {
  if (shape.kind === 'vector') return fixedSize(shape.element) * shape.dimension;
  return shape.kind === 'scalar' ? (FIXED_SIZES[shape.name] ?? 0) : 0;
}

function printVector(bytes: Buffer, { element }: { readonly element: Shape }): string[] {
  const parts: string[] = [];
  for (let at = 0; at < bytes.length;) {
    let size = fixedSize(element);
    if (size === 0) {
      const prefix = Math.clz32(~(bytes[at] << 24));
      size = bytes[at++] & (0xff >> prefix);
      for (let i = 0; i < prefix; i++) size = size * 256 + bytes[at++];
    }
    parts.push(printValue(bytes.subarray(at, (at += size)), element));
  }
  return parts;
}

function printScalar(bytes: Buffer, type: string): string {
  if (type === 'text' || type === 'ascii') return printText(bytes.toString());
  if (bytes.length === 0 && type !== 'blob') return '(empty)';
  switch (type) {
    case 'boolean':
      return String(bytes[0] !== 0);
    case 'tinyint':
    case 'smallint':
    case 'int':
    case 'bigint':
    case 'counter':
    case 'varint':
      return String(signed(bytes));
    case 'decimal':
      return printDecimal(signed(bytes.subarray(4)), bytes.readInt32BE());
    case 'float':
      return printNumber(shortestFloat(bytes.readFloatBE()));
    case 'double':
      return printNumber(bytes.readDoubleBE());
    case 'timestamp':
      return isoTime(signed(bytes)) ?? `${signed(bytes)} ms`;
    case 'date': {
      const days = BigInt(bytes.readUInt32BE() - 2 ** 31);
      return isoTime(days * DAY_MS)?.split('T')[0] ?? `${days} days`;
    }
    case 'time': {
      const nanos = signed(bytes);
      return `${isoTime(nanos / 1_000_000n)?.slice(11, 19)}.${String(nanos % 1_000_000_000n).padStart(9, '0')}`;
    }
    case 'uuid':
    case 'timeuuid':
      return new types.Uuid(bytes).toString();
    case 'inet':
      return new types.InetAddress(bytes).toString();
    case 'duration':
      return types.Duration.fromBuffer(bytes).toString() || '0s';
    default:
      return `0x${bytes.toString('hex')}`;
  }
}

function printText(text: string): string {
  if (text === '' || text === 'null') return `'${text}'`;
  return text.replace(/(?!\n)\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

function signed(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
}

/** Shows the scale, since 1.0 and 1.00 are different values. */
function printDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  if (scale < 0 || scale > 100) return `${unscaled}E${-scale}`;
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9 && value !== 0; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return value;
}

function printNumber(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

function isoTime(epochMs: bigint): string | undefined {
  const date = new Date(Number(epochMs));
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}
