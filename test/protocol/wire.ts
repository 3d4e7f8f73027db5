/** Builds requests and takes responses apart byte by byte, apart from the server's own code for either. */

export const Op = {
  ERROR: 0,
  STARTUP: 1,
  READY: 2,
  OPTIONS: 5,
  SUPPORTED: 6,
  QUERY: 7,
  RESULT: 8,
  PREPARE: 9,
  EXECUTE: 10,
  REGISTER: 11,
  EVENT: 12,
  BATCH: 13,
};

export const Code = { SERVER: 0, PROTOCOL: 0xa, OVERLOADED: 0x1001, INVALID: 0x2200, UNPREPARED: 0x2500 };

export const join = (...parts: Buffer[]) => Buffer.concat(parts);
export const byte = (value: number) => Buffer.of(value);
export const short = (value: number) => Buffer.of(value >> 8, value);
export const int = (value: number) => join(short(value >> 16), short(value));
export const long = (value: bigint) => join(int(Number(value >> 32n)), int(Number(value & 0xffffffffn)));
export const bytes = (value: Buffer) => join(int(value.length), value);
export const shortBytes = (value: Buffer) => join(short(value.length), value);
export const string = (text: string) => shortBytes(Buffer.from(text));
export const longString = (text: string) => bytes(Buffer.from(text));
export const list = (...items: Buffer[]) => join(short(items.length), ...items);

export function startup(options: Record<string, string>): Buffer {
  return list(...Object.entries(options).map(([name, value]) => join(string(name), string(value))));
}

/** Consistency ONE, then the flags and the fields that they announce. */
export function parameters(version: number, flags = 0, ...fields: Buffer[]): Buffer {
  return join(short(1), version >= 5 ? int(flags) : byte(flags), ...fields);
}

export function envelope(version: number, stream: number, opcode: number, body: Buffer = join(), flags = 0): Buffer {
  return join(byte(version), byte(flags), short(stream), byte(opcode), bytes(body));
}

export class Cursor {
  constructor(public rest: Buffer) {}

  take(length: number): Buffer {
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }

  short = () => this.take(2).readUInt16BE();
  int = () => this.take(4).readInt32BE();
  shortBytes = () => this.take(this.short());
  string = () => this.shortBytes().toString();

  bytes(): Buffer | null {
    const length = this.int();
    return length < 0 ? null : this.take(length);
  }
}

export interface Response {
  readonly version: number;
  readonly flags: number;
  readonly stream: number;
  readonly opcode: number;
  readonly body: Buffer;
}

export function errorOf({ opcode, body }: Response): { code: number; message: string } | undefined {
  const cursor = new Cursor(body);
  return opcode === Op.ERROR ? { code: cursor.int(), message: cursor.string() } : undefined;
}

/** Reads a Rows result of one table, whose columns are of native or custom types. */
export function rowsOf(response: Response) {
  const cursor = new Cursor(response.body);
  if (response.opcode !== Op.RESULT || cursor.int() !== 2) throw new Error(`No rows: ${errorOf(response)?.message}`);
  const flags = cursor.int();
  const columns = { length: cursor.int() };
  const pagingState = flags & 2 ? cursor.bytes() : undefined;
  const metadataId = flags & 8 ? cursor.shortBytes() : undefined;
  const table = flags & 4 ? undefined : `${cursor.string()}.${cursor.string()}`;
  const types = table && Array.from(columns, () => [cursor.string(), cursor.short() || cursor.string()] as const);
  const rows = Array.from({ length: cursor.int() }, () => Array.from(columns, () => cursor.bytes()));
  return { pagingState, metadataId, types: types && Object.fromEntries(types), rows };
}
