/** The Cassandra release whose behaviour a node offers. Drivers choose their metadata queries by it. */

export const RELEASE_VERSION = '5.0.9';
export const CQL_VERSION = '3.4.7';
