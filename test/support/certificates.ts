import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A certificate and its key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A new certificate for `name`, valid for loopback and for `api.test`. Without an issuer it signs itself. */
export function issueCertificate(name: string, issuer?: KeyPair): KeyPair {
  const cwd = mkdtempSync(join(tmpdir(), 'evenkeel-certificate-'));
  try {
    const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert'.split(
      ' ',
    );
    args.push('-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1,DNS:api.test');
    if (issuer) {
      writeFileSync(join(cwd, 'issuer'), issuer.cert + issuer.key, { mode: 0o600 });
      args.push('-CA', 'issuer', '-CAkey', 'issuer');
    }
    execFileSync('openssl', args, { cwd, stdio: 'pipe' });
    return { cert: readFileSync(join(cwd, 'cert'), 'utf8'), key: readFileSync(join(cwd, 'key'), 'utf8') };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
