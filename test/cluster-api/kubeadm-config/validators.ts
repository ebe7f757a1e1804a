// The programs that read bootstrap data on a host.

import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { projectRoot } from '../../support/assets.ts';
import { upstreamPath } from '../../upstream/programs.ts';

export const PYTHON = '/usr/bin/python3';
export const CLOUD_INIT = join(projectRoot, '.assets/cloud-init/usr');
const RENDER = `
import json, sys
from cloudinit import safeyaml
from cloudinit.handlers.jinja_template import render_jinja_payload
host = {"ds": {"meta_data": {"local-hostname": "host-1", "id": "007"}}}
texts = [render_jinja_payload(text, "data", host) for text in json.load(sys.stdin)]
json.dump([{"text": text, "data": safeyaml.load(text)} for text in texts], sys.stdout)
`;

/** It does not block, since an operator in this process may have to answer a webhook meanwhile. */
async function run(program, args, input?) {
  const env = { PYTHONPATH: join(CLOUD_INIT, 'lib/python3/dist-packages'), PYTHONUTF8: '1', PATH: '/usr/bin' };
  const running = promisify(execFile)(program, args, { env, maxBuffer: 2 ** 24 });
  running.child.stdin.on('error', () => undefined).end(input);
  return (await running.catch(({ stdout, stderr }) => Promise.reject(new Error(stdout + stderr)))).stdout;
}

/** Runs a program whose last argument is a file with this text. It throws what the program says if that fails. */
export async function runOnFile(program, args, text) {
  const folder = mkdtempSync(join(tmpdir(), 'kubeadm-config-'));
  try {
    writeFileSync(join(folder, 'file'), text);
    return await run(program, [...args, join(folder, 'file')]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Takes each text through cloud-init's Jinja and its YAML reader. */
export const render = async (texts) => JSON.parse(await run(PYTHON, ['-S', '-c', RENDER], JSON.stringify(texts)));
export const checkSchema = (text) =>
  runOnFile(PYTHON, ['-S', join(CLOUD_INIT, 'bin/cloud-init'), 'schema', '--config-file'], text);

/** Returns the warnings of Ignition's validator, and throws its errors. */
export const checkIgnition = (text) => runOnFile(upstreamPath('ignition-validate'), [], text);

/** CI may lack it: the validator in Debian takes only the specification 3. */
export function lacksIgnition(): boolean {
  if (process.env.CLUSTER_API_PROGRAMS && existsSync(upstreamPath('ignition-validate'))) return false;
  console.warn("Skipping Ignition's validator: CLUSTER_API_PROGRAMS names no folder with ignition-validate");
  return true;
}
