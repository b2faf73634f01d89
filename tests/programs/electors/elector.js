// A small elector on Node's standard library, to be run in virtual time.
'use strict';

const crypto = require('crypto');
const fs = require('fs');
const https = require('https');

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
const LEASE_MS = 15000;
const DEADLINE_MS = 10000;
const PERIOD_MS = 2000;

const me = crypto.randomUUID();
const agent = new https.Agent({keepAlive: true, ca: fs.readFileSync(process.env.CA_FILE)});

function ask(method, path, lease) {
  const headers = {
    'Authorization': `Bearer ${fs.readFileSync(process.env.TOKEN_FILE)}`,
    'Content-Type': 'application/json',
  };
  const options = {method, agent, headers, signal: AbortSignal.timeout(PERIOD_MS)};
  return new Promise((resolve) => {
    const request = https.request(process.env.SERVER + path, options, (response) => {
      let body = '';
      response.on('data', (chunk) => (body += chunk));
      response.on('end', () => resolve({status: response.statusCode, lease: JSON.parse(body)}));
    });
    request.on('error', () => resolve({status: 0}));
    request.end(lease && JSON.stringify(lease));
  });
}

function record(resourceVersion) {
  return {
    metadata: {name: 'election', resourceVersion},
    spec: {
      holderIdentity: me,
      leaseDurationSeconds: LEASE_MS / 1000,
      renewTime: new Date().toISOString().replace('Z', '000Z'),
    },
  };
}

async function main() {
  let seen = {};
  let renewedAt = null;
  for (;;) {
    const began = performance.now();
    const {status, lease} = await ask('GET', `${LEASES}/election`);
    let wrote = false;
    if (status === 404) {
      wrote = (await ask('POST', LEASES, record(''))).status === 201;
    } else if (status === 200) {
      const version = lease.metadata.resourceVersion;
      if (version !== seen.version) seen = {version, at: performance.now()};
      if (lease.spec.holderIdentity === me || performance.now() - seen.at > LEASE_MS) {
        wrote = (await ask('PUT', `${LEASES}/election`, record(version))).status === 200;
      }
    }
    if (wrote) {
      if (renewedAt === null) console.log('leading');
      renewedAt = began;
    } else if (renewedAt !== null && performance.now() - renewedAt > DEADLINE_MS) {
      process.exit(1);
    }
    await new Promise((resolve) => setTimeout(resolve, PERIOD_MS * (wrote ? 1 : 1 + Math.random())));
  }
}

main();
