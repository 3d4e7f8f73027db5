import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { settingFlags } from '../../src/cli/setting-flags.ts';
import { start } from '../../src/embedded/index.ts';
import { settingsFromEnvironment } from '../../src/server/config/environment.ts';
import { settingsFromFile } from '../../src/server/config/file.ts';
import { SETTING_KEYS } from '../../src/server/config/layers.ts';
import { temporaryFolder } from '../cli/processes.ts';

function recorder() {
  const said: string[] = [];
  return { said, warn: (line: string) => void said.push(line) };
}

function fileWith(text: string | Buffer): string {
  const path = join(temporaryFolder(), 'c.yaml');
  writeFileSync(path, text);
  return path;
}

const read = (text: string | Buffer) => settingsFromFile(fileWith(text), recorder());

describe('the settings file', () => {
  test("takes Cassandra's names and units, and lists the keys that do not apply once", () => {
    const path = fileURLToPath(new URL('cassandra.yaml', import.meta.url));
    const log = recorder();
    expect(settingsFromFile(path, log)).toEqual({
      clusterName: '007',
      auth: false,
      data: '/srv/db',
      host: 'localhost',
      port: 9142,
      autoSnapshot: false,
      autoSnapshotTtl: 30 * 86_400,
      batchSizeWarnThreshold: 6144,
      batchSizeFailThreshold: 61_440,
    });
    expect(log.said).toEqual([
      `These keys of ${path} do not apply to Cenotaph: num_tokens, partitioner, seed_provider, client_encryption_options, server_encryption_options`,
    ]);
  });

  test.each([
    ['', {}],
    ['# old Mac\rport: 1\r', { port: 1 }],
    ['# nothing\n---\n', {}],
    ['\uFEFFport: 1\r\ndc: 1e3 # east\r\nrack: ~\r\n', { port: 1, dc: '1e3' }],
    ['etcd: [a:1, "https://b:2"]', { etcd: ['http://a:1', 'https://b:2'] }],
    ['default_gc_grace_seconds: 2h', { defaultGcGraceSeconds: 7200 }],
    ['authenticator: PasswordAuthenticator\nauthorizer: CassandraAuthorizer', { auth: true }],
    ['rpc_address: 0.0.0.0\nlisten_address: db1', { host: '0.0.0.0', advertise: { host: 'db1' } }],
    ['listen_address: &a db1\nrpc_address: *a', { host: 'db1' }],
  ])('reads %j', (text, settings) => expect(read(text)).toEqual(settings));

  test.each([
    ['\nmemory_budgte: 1GiB', 'line 2: memory_budgte is not a setting. Did you mean memory_budget?'],
    ['adminPort: 1', 'Did you mean admin_port?'],
    ['authenticater: PasswordAuthenticator', 'Did you mean authenticator?'],
    ['concurent_reads: 3', 'Did you mean concurrent_reads?'],
    ['authenticator: com.example.Ldap', 'authenticator supports only AllowAllAuthenticator and PasswordAuthenticator'],
    ['authenticator: PasswordAuthenticator\nauthorizer: AllowAllAuthorizer', 'authorizer contradicts authenticator'],
    ['cidr_authorizer: {class_name: CassandraCIDRAuthorizer}', 'supports only AllowAllCIDRAuthorizer'],
    ['client_encryption_options: {enabled: true}', 'sets enabled, which is not supported'],
    ['client_encryption_options: {enabeld: true}', 'Did you mean enabled?'],
    ['server_encryption_options: {internode_encryption: all}', 'give PEM files'],
    ['audit_logging_options: true', 'must be a section'],
    ['incremental_backups: true', 'can only be false'],
    ['rpc_address: db1\nlisten_address: db2', 'listen_address contradicts rpc_address'],
    ['data_file_directories: [a, b]', 'takes one value'],
    ['memory_budget: 512', 'memory_budget cannot be "512". Expected a size'],
    ['strict: maybe', 'Expected true or false'],
    ['port: 1\nport: 2', 'line 2: Map keys must be unique'],
    ['port: 1\n---\nport: 2', 'A second document begins'],
    ['port=1', 'Expected lines such as'],
    [Buffer.from('\uFEFFport: 1', 'utf16le'), 'not in UTF-8'],
  ])('refuses %j', (text, message) => expect(() => read(text)).toThrow(message));

  test('does not quote a line that it cannot parse', () => {
    expect(() => read('client_encryption_options:\n  keystore_password: hunter2: x')).toThrow(/line 2: (?!.*hunter2)/s);
  });
});

test('the environment sets what it names, and warns of near misses', () => {
  const log = recorder();
  const variables = {
    CENOTAPH_ADMIN_PORT: '7200',
    CENOTAPH_STRICT: 'TRUE',
    CENOTAPH_PORT: 'tcp://10.0.0.1:9042',
    CENOTAPH_RACK: '',
    CENOTAPH_PASSWORD: 'secret',
    CENOTAPH_MEMORY_BUGDET: '1GiB',
  };
  expect(settingsFromEnvironment(variables, log)).toEqual({ adminPort: 7200, strict: true });
  expect(log.said).toEqual(['CENOTAPH_MEMORY_BUGDET is not a setting. Did you mean CENOTAPH_MEMORY_BUDGET?']);
  expect(() => settingsFromEnvironment({ CENOTAPH_PORT: 'x' }, log)).toThrow('CENOTAPH_PORT cannot be "x"');
});

test('a flag wins over the environment, and that over the file', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('CENOTAPH_CONFIG', fileWith('port: 1\ndc: file\nrack: file\nmemory: true'));
  vi.stubEnv('CENOTAPH_DC', 'environment');
  vi.stubEnv('CENOTAPH_RACK', 'environment');
  const command = new Command();
  const readSettings = settingFlags(command, [...SETTING_KEYS.values()]);
  command.parse(['--rack', 'flag', '--data', 'here', '--no-auto-snapshot'], { from: 'user' });
  expect(await readSettings()).toEqual({
    port: 1,
    dc: 'environment',
    rack: 'flag',
    data: 'here',
    memory: false,
    autoSnapshot: false,
  });
});

test('a new table gets the default grace unless it names one', async () => {
  const db = await start({
    defaultGcGraceSeconds: 600,
    schema: `CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
      CREATE TABLE ks.a (k int PRIMARY KEY); CREATE TABLE ks.b (k int PRIMARY KEY) WITH gc_grace_seconds = 5`,
  });
  onTestFinished(db.stop);
  const { rows } = await db.execute(
    "SELECT gc_grace_seconds AS grace FROM system_schema.tables WHERE keyspace_name = 'ks'",
  );
  expect(rows).toEqual([{ grace: 600 }, { grace: 5 }]);
});
