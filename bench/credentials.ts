/** A certificate and a login for the runs over TLS, and the settings that give them to each server. */
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from './target.ts';

export class Credentials {
  private readonly password = randomUUID();

  constructor(
    private readonly folder: string,
    private readonly hosts: readonly string[],
  ) {}

  /** The usual role is no superuser, so that its permissions are checked. */
  forClient(username = 'bench'): Job['tls'] {
    return { ca: this.certificate().cert, username, password: this.password };
  }

  cenotaphFlags(): { serve: string[]; nodetool: string[] } {
    const { cert, key } = this.certificate();
    const passwordFile = join(this.folder, 'password');
    writeFileSync(passwordFile, this.password, { mode: 0o600 });
    const nodetool = ['--tls-ca', cert, '--password-file', passwordFile];
    return { serve: [...nodetool, '--tls-cert', cert, '--tls-key', key], nodetool };
  }

  cassandraYaml(): string {
    const { store: keystore } = this.certificate();
    const settings = {
      enabled: true,
      optional: true,
      keystore,
      keystore_password: this.password,
      store_type: 'PKCS12',
    };
    return `client_encryption_options: ${JSON.stringify(settings)}`;
  }

  /** Made on first use, so that the other suites do not need `openssl`. */
  private certificate() {
    const [cert, key, store] = ['cert.pem', 'key.pem', 'store.p12'].map((name) => join(this.folder, name));
    if (!existsSync(store)) {
      const names = `subjectAltName=${this.hosts.map((host) => `IP:${host}`).join()}`;
      const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=bench'.split(' ');
      openssl(...request, '-addext', names, '-out', cert, '-keyout', key);
      openssl('pkcs12', '-export', '-in', cert, '-inkey', key, '-out', store, '-passout', `pass:${this.password}`);
    }
    return { cert, key, store };
  }
}

function openssl(...args: string[]): void {
  execFileSync('openssl', args, { stdio: 'pipe' });
}
