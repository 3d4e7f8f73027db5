/**
 * Encrypts bytes under the cluster's secret, with AES-256-GCM.
 *
 *     sealed  nonce (12), ciphertext, tag (16)
 *
 * The nonce is a keyed digest of the content, so no two contents share one.
 */
import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export function seal(content: Buffer, secret: string): Buffer {
  const nonce = createHmac('sha256', keyFor('nonce', secret)).update(content).digest().subarray(0, NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyFor('cipher', secret), nonce);
  return Buffer.concat([nonce, cipher.update(content), cipher.final(), cipher.getAuthTag()]);
}

/** Throws unless the same secret sealed it. */
export function unseal(sealed: Buffer, secret: string): Buffer {
  const nonce = sealed.subarray(0, NONCE_BYTES);
  const decipher = createDecipheriv(CIPHER, keyFor('cipher', secret), nonce, { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
}

/** Each use of the secret has a key of its own. */
export function keyFor(purpose: string, secret: string): Buffer {
  return createHmac('sha256', secret).update(purpose).digest();
}
