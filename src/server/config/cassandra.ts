/** The keys of `cassandra.yaml` that mean something here: as a setting, or as a promise that has to be kept or refused. */
import { isLoopback, isWildcard } from '../../env/network.ts';
import type { Settings } from '../settings.ts';
import type { Entry, Value } from './file.ts';
import { nearest, type SettingName } from './layers.ts';

/** Beside those that are spelt like our own. An older key has its unit in its name. */
export const ALIASES: ReadonlyMap<string, readonly [name: SettingName, unit?: string]> = new Map([
  ['data_file_directories', ['data']],
  ['rpc_address', ['host']],
  ['listen_address', ['host']],
  ['broadcast_rpc_address', ['advertise']],
  ['broadcast_address', ['advertise']],
  ['native_transport_port', ['port']],
  ['batch_size_warn_threshold_in_kb', ['batchSizeWarnThreshold', 'KiB']],
  ['batch_size_fail_threshold_in_kb', ['batchSizeFailThreshold', 'KiB']],
  ['slow_query_log_timeout_in_ms', ['slowQueryLogTimeout', 'ms']],
  ['enable_materialized_views', ['materializedViewsEnabled']],
]);

/** Returns the settings that a value implies, nothing if it asks for nothing, or else why it is refused. */
type Demand = (value: Value) => Partial<Settings> | string | undefined;

const USE_TLS = 'Java keystores cannot be read: remove it, and give PEM files as tls_cert, tls_key and tls_ca';

export const DEMANDS: ReadonlyMap<string, Demand> = new Map([
  // Logins and permissions go together here, so these two must agree.
  ['authenticator', oneOf({ AllowAllAuthenticator: { auth: false }, PasswordAuthenticator: { auth: true } })],
  ['authorizer', oneOf({ AllowAllAuthorizer: { auth: false }, CassandraAuthorizer: { auth: true } })],
  ['role_manager', oneOf({ CassandraRoleManager: undefined })],
  ['network_authorizer', oneOf({ AllowAllNetworkAuthorizer: undefined })],
  ['cidr_authorizer', oneOf({ AllowAllCIDRAuthorizer: undefined })],
  ['internode_authenticator', oneOf({ AllowAllInternodeAuthenticator: undefined })],
  ['partitioner', oneOf({ Murmur3Partitioner: undefined })],
  ['client_encryption_options', switchedOff(['enabled', 'optional', 'require_client_auth'], USE_TLS)],
  ['server_encryption_options', switchedOff(['enabled', 'internode_encryption', 'require_client_auth'], USE_TLS)],
  ['native_transport_port_ssl', () => 'is not supported: with tls_cert and tls_key, the one port speaks TLS'],
  ['transparent_data_encryption_options', switchedOff(['enabled'], 'Use an encrypted volume')],
  ['audit_logging_options', switchedOff(['enabled'], 'There is no audit log')],
  ['rpc_interface', () => 'is not supported: give rpc_address'],
  ['listen_interface', () => 'is not supported: give listen_address'],
  ['incremental_backups', only(false)],
  ['snapshot_before_compaction', only(false)],
  ['cdc_enabled', only(false)],
  ['start_native_transport', only(true)],
  ['alter_table_enabled', only(true)],
  ['drop_keyspace_enabled', only(true)],
  ['drop_truncate_table_enabled', only(true)],
]);

/**
 * Clients and peers share one address here. Where clients may come from anywhere, as in Cassandra's container image,
 * the address for peers is the one to advertise.
 */
export function withOneAddress(entries: readonly Entry[]): readonly Entry[] {
  const find = (key: string) => entries.find((entry) => entry.key === key);
  const [clients, peers] = [find('rpc_address')?.value, find('listen_address')];
  if (typeof clients !== 'string' || typeof peers?.value !== 'string') return entries;
  const others = entries.filter((entry) => entry !== peers);
  if (isLoopback(peers.value)) return others;
  if (!isWildcard(clients)) return entries;
  const isAdvertised = others.some(({ key }) => key === 'advertise' || ALIASES.get(key)?.[0] === 'advertise');
  return isAdvertised ? others : [...others, { ...peers, key: 'advertise' }];
}

/** A class is named by itself or under `class_name`, with or without its package. */
function oneOf(classes: Readonly<Record<string, Partial<Settings> | undefined>>): Demand {
  return (value) => {
    const given = typeof value === 'string' ? value : fieldOf(value, 'class_name');
    const name = typeof given === 'string' ? given.replace(/^org\.apache\.cassandra\.\w+\./, '') : '';
    return Object.hasOwn(classes, name) ? classes[name] : `supports only ${Object.keys(classes).join(' and ')}`;
  };
}

/** The other fields of such a section matter only once it is switched on. */
function switchedOff(switches: readonly string[], advice: string): Demand {
  return (value) => {
    if (typeof value === 'string' || Array.isArray(value)) return `must be a section, with "${switches[0]}: false"`;
    const isOn = (field: string) => !isOff(fieldOf(value, field) ?? 'false');
    const on = switches.find(isOn);
    if (on) return `sets ${on}, which is not supported. ${advice}`;
    // So that a misspelt switch is not taken for one that is off.
    const stray = Object.keys(value).find(
      (field) => nearest(field.toLowerCase(), switches) && !switches.includes(field),
    );
    return stray && `has no field ${stray}. Did you mean ${nearest(stray.toLowerCase(), switches)}?`;
  };
}

function only(supported: boolean): Demand {
  return (value) => (isOff(value) === supported ? `can only be ${supported}` : undefined);
}

function isOff(value: Value): boolean {
  return typeof value === 'string' && /^(false|no|off|0|none)$/i.test(value);
}

function fieldOf(value: Value, field: string): Value | undefined {
  return Object.entries(value).find(([name]) => name === field)?.[1];
}
