/** `inet`: an IPv4 or IPv6 address. Host names are refused, since a statement must not cause a DNS look-up. */
import { InvalidRequestError } from '../base/errors.ts';
import type { NativeType } from './data-type.ts';
import { expectString } from './json.ts';
import { EMPTY_VALUE, nativeType, quotedForms, unableToMake } from './native.ts';
import { writeEscaped } from './order.ts';

const MAPPED_IPV4 = Buffer.from('00000000000000000000ffff', 'hex');

function unmapped(address: Buffer): Buffer {
  return address.subarray(0, 12).equals(MAPPED_IPV4) ? address.subarray(12) : address;
}

/** The URL parser knows every spelling of an address, and gives back a regular one. */
function hostOf(host: string, text: string): string {
  if (!URL.canParse(`http://${host}`)) throw unableToMake('inet address', text);
  return new URL(`http://${host}`).hostname;
}

function parse(text: string): Buffer {
  if (text === '') return EMPTY_VALUE;
  if (/^\d+(\.\d+){0,3}$/.test(text)) {
    // A leading zero would make the URL parser read octal.
    return Buffer.from(
      hostOf(text.replace(/\b0+(?=\d)/g, ''), text)
        .split('.')
        .map(Number),
    );
  }
  const address = /^\[?([\da-f:.]+)(?:%\w+)?\]?$/i.exec(text)?.[1] ?? '';
  const [head, tail = []] = hostOf(`[${address}]`, text)
    .slice(1, -1)
    .split('::')
    .map((half) => half.split(':'));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill(''), ...tail];
  return unmapped(Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex'));
}

function format(value: Buffer): string {
  const address = unmapped(value);
  if (address.length === 4) return address.join('.');
  return Array.from({ length: 8 }, (_, i) => address.readUInt16BE(2 * i).toString(16)).join(':');
}

export const INET: NativeType<string> = nativeType({
  cql: 'inet',
  protocolId: 0x10,
  javaClass: 'InetAddressType',
  validate(value) {
    if (value.length !== 0 && value.length !== 4 && value.length !== 16) {
      throw new InvalidRequestError(`Expected 4 or 16 byte inetaddress; got ${value.toString('hex')}`);
    }
  },
  writeOrdered: writeEscaped,
  encode: parse,
  decode: format,
  parse,
  ...quotedForms(format),
  fromJson: (json) => parse(expectString('a string representation of an inet value', json)),
});
