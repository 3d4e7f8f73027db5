/**
 * Cassandra's token: the first half of MurmurHash3 x64 128, with its quirk that the tail's bytes are signed.
 * Each 64-bit word is a high and a low 32-bit integer, so hashing allocates nothing.
 */

const C1_HIGH = 0x87c37b91 | 0;
const C1_LOW = 0x114253d5;
const C2_HIGH = 0x4cf5ad43;
const C2_LOW = 0x2745937f;
const M1_HIGH = 0xff51afd7 | 0;
const M1_LOW = 0xed558ccd | 0;
const M2_HIGH = 0xc4ceb9fe | 0;
const M2_LOW = 0x1a85ec53;

/** Hashes `view[start, end)` and writes the signed token, big-endian, at `at`, which must lie outside that range. */
export function writeToken(view: DataView, start: number, end: number, at: number): void {
  let high1 = 0;
  let low1 = 0;
  let high2 = 0;
  let low2 = 0;
  // The token's place doubles as the register through which the steps return 64 bits.
  for (let block = start; block < end; block += 16) {
    const whole = block + 16 <= end;

    load(view, block, end, whole, at);
    scramble(view, at, C1_HIGH, C1_LOW, 31, C2_HIGH, C2_LOW);
    high1 ^= view.getInt32(at);
    low1 ^= view.getInt32(at + 4);
    if (whole) {
      stir(view, at, rotated(high1, low1, 27), rotated(low1, high1, 27), high2, low2, 0x52dce729);
      high1 = view.getInt32(at);
      low1 = view.getInt32(at + 4);
    } else if (block + 8 >= end) {
      break;
    }

    load(view, block + 8, end, whole, at);
    scramble(view, at, C2_HIGH, C2_LOW, 33, C1_HIGH, C1_LOW);
    high2 ^= view.getInt32(at);
    low2 ^= view.getInt32(at + 4);
    if (whole) {
      stir(view, at, rotated(high2, low2, 31), rotated(low2, high2, 31), high1, low1, 0x38495ab5);
      high2 = view.getInt32(at);
      low2 = view.getInt32(at + 4);
    }
  }

  low1 ^= end - start;
  low2 ^= end - start;
  high1 = sumHigh(high1, low1, high2, low2);
  low1 = (low1 + low2) | 0;
  avalanche(view, at, sumHigh(high1, low1, high2, low2), (low1 + low2) | 0);
  high2 = view.getInt32(at);
  low2 = view.getInt32(at + 4);
  avalanche(view, at, high1, low1);
  const high = sumHigh(view.getInt32(at), view.getInt32(at + 4), high2, low2);
  const low = (view.getInt32(at + 4) + low2) | 0;
  // The least token marks the ring's start and belongs to no key.
  if (high === -0x80000000 && low === 0) store(view, at, ~high, ~low);
  else store(view, at, high, low);
}

function store(view: DataView, at: number, high: number, low: number): void {
  view.setInt32(at, high);
  view.setInt32(at + 4, low);
}

/** Reads a little-endian word. In the tail, a negative byte inverts all the bits above it. */
function load(view: DataView, from: number, end: number, whole: boolean, at: number): void {
  if (whole) return store(view, at, view.getInt32(from + 4, true), view.getInt32(from, true));
  let high = 0;
  let low = 0;
  for (let i = 0; i < 8 && from + i < end; i++) {
    const byte = view.getInt8(from + i);
    if (i < 4) low ^= byte << (8 * i);
    high ^= i < 4 ? byte >> 31 : byte << (8 * i - 32);
  }
  store(view, at, high, low);
}

/** Multiplies by one constant, rotates left by 31 or 33 bits, and multiplies by another. */
function scramble(
  view: DataView,
  at: number,
  highA: number,
  lowA: number,
  bits: number,
  highB: number,
  lowB: number,
): void {
  const high = productHigh(view.getInt32(at), view.getInt32(at + 4), highA, lowA);
  const low = Math.imul(view.getInt32(at + 4), lowA);
  const turnedHigh = bits < 32 ? rotated(high, low, bits) : rotated(low, high, bits - 32);
  const turnedLow = bits < 32 ? rotated(low, high, bits) : rotated(high, low, bits - 32);
  store(view, at, productHigh(turnedHigh, turnedLow, highB, lowB), Math.imul(turnedLow, lowB));
}

/** `(a + b) * 5 + constant`. */
function stir(
  view: DataView,
  at: number,
  highA: number,
  lowA: number,
  highB: number,
  lowB: number,
  constant: number,
): void {
  const sumLow = (lowA + lowB) | 0;
  const high = productHigh(sumHigh(highA, lowA, highB, lowB), sumLow, 0, 5);
  const low = Math.imul(sumLow, 5);
  store(view, at, sumHigh(high, low, 0, constant), (low + constant) | 0);
}

function avalanche(view: DataView, at: number, high: number, low: number): void {
  low ^= high >>> 1;
  high = productHigh(high, low, M1_HIGH, M1_LOW);
  low = Math.imul(low, M1_LOW) ^ (high >>> 1);
  high = productHigh(high, low, M2_HIGH, M2_LOW);
  store(view, at, high, Math.imul(low, M2_LOW) ^ (high >>> 1));
}

/** One half of a word after rotating it left by under 32 bits. */
function rotated(half: number, other: number, bits: number): number {
  return (half << bits) | (other >>> (32 - bits));
}

function sumHigh(highA: number, lowA: number, highB: number, lowB: number): number {
  const carry = ((lowA & lowB) | ((lowA | lowB) & ~(lowA + lowB))) >>> 31;
  return (highA + highB + carry) | 0;
}

function productHigh(highA: number, lowA: number, highB: number, lowB: number): number {
  const a0 = lowA & 0xffff;
  const a1 = lowA >>> 16;
  const b0 = lowB & 0xffff;
  const b1 = lowB >>> 16;
  const middle = (Math.imul(a1, b0) + (Math.imul(a0, b0) >>> 16)) | 0;
  const carry = (Math.imul(a1, b1) + (middle >>> 16) + ((Math.imul(a0, b1) + (middle & 0xffff)) >>> 16)) | 0;
  return (carry + Math.imul(highA, lowB) + Math.imul(lowA, highB)) | 0;
}
