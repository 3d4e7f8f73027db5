/** A certificate authority for a test, by `openssl`. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { temporaryFolder } from '../cli/processes.ts';

export interface Issued {
  readonly cert: string;
  readonly key: string;
}

/** Its certificates are for 127.0.0.1, and serve both ends of a connection. */
export function authority(): { readonly ca: string; readonly issue: (name: string) => Issued } {
  const folder = temporaryFolder();
  const create = (name: string, ...more: string[]): Issued => {
    const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1'.split(' ');
    execFileSync('openssl', [...request, '-subj', `/CN=${name}`, '-out', cert, '-keyout', key, ...more], {
      stdio: 'pipe',
    });
    return { cert, key };
  };
  const root = create('authority', '-addext', 'keyUsage=keyCertSign');
  const leaf = ['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'];
  return { ca: root.cert, issue: (name) => create(name, '-CA', root.cert, '-CAkey', root.key, ...leaf) };
}
