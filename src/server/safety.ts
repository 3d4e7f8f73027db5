/** The settings that would leave a node open to strangers, or promise a protection that they do not give. */
import { isLoopback } from '../env/network.ts';
import type { Settings } from './settings.ts';

/** What is wrong, and how to mend it. */
export function safetyFault(settings: Settings): string | undefined {
  const { host, auth, passwordFile, allowAnonymous, tlsCert, tlsKey, tlsCa, etcd = [], etcdCert, etcdKey } = settings;
  const exposed = [...host.split(','), settings.adminHost ?? 'localhost'].find((each) => !isLoopback(each));
  if (exposed !== undefined && !auth && passwordFile === undefined && !allowAnonymous) {
    const hosts = `--host ${host}${settings.adminHost === undefined ? '' : ` --admin-host ${settings.adminHost}`}`;
    return `Anyone who can reach ${exposed} could read and change all data. To make clients log in, run: cenotaph serve ${hosts} --password-file ./password (it writes a new password there). For a throwaway node, add --allow-anonymous instead`;
  }
  if (settings.resetPassword && passwordFile === undefined) return '--reset-password needs --password-file';
  if ((tlsCert === undefined) !== (tlsKey === undefined)) return 'Give --tls-cert and --tls-key together';
  if (tlsCa !== undefined && tlsCert === undefined) return '--tls-ca needs --tls-cert and --tls-key';
  if (settings.tlsClientAuth && tlsCa === undefined)
    return '--tls-client-auth needs --tls-ca, to check certificates by';
  if ((etcdCert === undefined) !== (etcdKey === undefined)) return 'Give --etcd-cert and --etcd-key together';
  const isSecure = etcd.length > 0 && etcd.every((url) => url.startsWith('https:'));
  if ((etcdCert ?? settings.etcdCa) !== undefined && !isSecure) {
    return '--etcd-ca and --etcd-cert need --etcd with URLs that start with https://';
  }
  const remote = etcd.find((url) => !isLoopback(new URL(url).hostname));
  if (remote !== undefined && etcdCert === undefined && !allowAnonymous) {
    return `Anyone who can reach ${remote} could join the cluster and change its roles: start etcd with --client-cert-auth, and give https:// URLs with --etcd-ca, --etcd-cert and --etcd-key. On a network that you trust, add --allow-anonymous instead`;
  }
  return undefined;
}
