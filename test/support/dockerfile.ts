import { cpSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { scratchFolder } from './scratch-folder.ts';

/**
 * Does a Dockerfile's COPY and RUN steps, with a folder for the WORKDIR of each stage. It gives the last stage's folder,
 * and what that says of the image.
 */
export async function replayDockerfile(context: string, run: (cwd: string, command: string) => Promise<unknown>) {
  const dockerfile = readFileSync(join(context, 'Dockerfile'), 'utf8');
  const stages = new Map<string, string>();
  const last = (step: string) => [...dockerfile.matchAll(new RegExp(`^${step} (.*)`, 'gm'))].at(-1)[1];
  let folder = '';
  for (const [, step, rest] of dockerfile.matchAll(/^(FROM|COPY|RUN) (.*)/gm)) {
    const words = rest.split(' ');
    if (step === 'FROM') stages.set(words.at(-1), (folder = scratchFolder()()));
    else if (step === 'RUN') await run(folder, rest);
    else {
      const stage = words[0].startsWith('--from=') && stages.get(words.shift().slice('--from='.length));
      const target = words.pop();
      for (const name of words) {
        const source = stage ? join(stage, relative(last('WORKDIR'), name)) : join(context, name);
        cpSync(source, join(folder, target === './' ? name : target), { recursive: true });
      }
    }
  }
  return { folder, entry: JSON.parse(last('ENTRYPOINT')), user: last('USER'), workdir: last('WORKDIR') };
}
