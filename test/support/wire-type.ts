/** Column types as the Node driver reads them from result metadata, and their CQL names. */
import { types } from 'cassandra-driver';

export interface WireType {
  readonly code: number;
  readonly info?: unknown;
}

export interface Field {
  readonly name: string;
  readonly type: Shape;
}

export type Shape =
  | { readonly kind: 'scalar'; readonly name: string }
  | { readonly kind: 'list' | 'set' | 'map' | 'tuple'; readonly parts: readonly Shape[] }
  | { readonly kind: 'user'; readonly name: string; readonly fields: readonly Field[] }
  | { readonly kind: 'vector'; readonly element: Shape; readonly dimension: number };

const NAMES_BY_CODE = new Map(Object.entries(types.dataTypes).map(([name, code]) => [code, name]));

/** Classes whose CQL name is not simply their own in lower case. */
const CLASS_NAMES: Readonly<Record<string, string>> = {
  Bytes: 'blob',
  Byte: 'tinyint',
  InetAddress: 'inet',
  Int32: 'int',
  Integer: 'varint',
  Long: 'bigint',
  Short: 'smallint',
  SimpleDate: 'date',
  UTF8: 'text',
};

export function shapeOf({ code, info }: WireType): Shape {
  const name = NAMES_BY_CODE.get(code) ?? `unknown type ${code}`;
  switch (name) {
    case 'custom':
      return shapeOfClass(String(info));
    case 'list':
    case 'set':
    case 'map':
    case 'tuple':
      return { kind: name, parts: ([info].flat() as WireType[]).map(shapeOf) };
    case 'udt': {
      const user = info as { name: string; fields: { name: string; type: WireType }[] };
      const fields = user.fields.map((field) => ({ name: field.name, type: shapeOf(field.type) }));
      return { kind: 'user', name: user.name, fields };
    }
    default:
      return { kind: 'scalar', name: name === 'varchar' ? 'text' : name };
  }
}

/** Protocol v4 has no code for durations and vectors, and names them by their Java class. */
function shapeOfClass(text: string): Shape {
  const [, name = text, inner = ''] = /^\s*[\w.]*\.(\w+)Type(?:\((.*)\))?\s*$/.exec(text) ?? [];
  const parts = splitArguments(inner);
  switch (name) {
    case 'Frozen':
    case 'Reversed':
      return shapeOfClass(inner);
    case 'Vector':
      return { kind: 'vector', element: shapeOfClass(parts[0]), dimension: Number(parts[1]) };
    case 'List':
    case 'Set':
    case 'Map':
    case 'Tuple':
      return { kind: name.toLowerCase() as Lowercase<typeof name>, parts: parts.map(shapeOfClass) };
    case 'User': {
      const fields = parts.slice(2).map((part) => {
        const colon = part.indexOf(':');
        return { name: fromHex(part.slice(0, colon)), type: shapeOfClass(part.slice(colon + 1)) };
      });
      return { kind: 'user', name: fromHex(parts[1]), fields };
    }
    default:
      return { kind: 'scalar', name: CLASS_NAMES[name] ?? name.toLowerCase() };
  }
}

function fromHex(hex: string): string {
  return Buffer.from(hex, 'hex').toString();
}

function splitArguments(text: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const character of text) {
    if (character === '(') depth++;
    if (character === ')') depth--;
    if (character === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts;
}

export function nameOf(shape: Shape): string {
  switch (shape.kind) {
    case 'scalar':
    case 'user':
      return shape.name;
    case 'vector':
      return `vector<${nameOf(shape.element)}, ${shape.dimension}>`;
    default:
      return `${shape.kind}<${shape.parts.map(nameOf).join(', ')}>`;
  }
}
