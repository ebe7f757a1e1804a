import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { createJiti } from 'jiti';
import { readManifests } from '../src/cli/manifests/read.ts';
import type { Operator } from '../src/index.ts';
import type { Scenario } from '../src/testing.ts';

type Testing = typeof import('../src/testing.ts');

interface Case {
  readonly name: string;
  readonly faulty: () => Scenario;
}

const ROOT = resolve(import.meta.dirname, '..');
const [WARM_UP, MEASURED] = [3000, 5000];

/** Loads a module of this repository against the built package, which is what users run. */
async function load<T>(file: string): Promise<T> {
  const built = (name: string): Promise<unknown> => import(`${ROOT}/dist/${name}.js`);
  const virtualModules = {
    evenkeel: await built('index'),
    'evenkeel/kinds': await built('kinds'),
    'evenkeel/testing': await built('testing'),
  };
  return createJiti(ROOT, { virtualModules, interopDefault: false }).import<T>(`${ROOT}/${file}`);
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Checks the website example, and gives the trials for each CPU-second: while the code warms up, and after that. */
export async function measureRate(): Promise<{ cold: number; warm: number }> {
  const { check, defineScenario } = (await import(`${ROOT}/dist/testing.js`)) as Testing;
  const { default: operator } = await load<{ default: Operator }>('examples/website/operator.ts');
  const documents = await readManifests([`${ROOT}/examples/website/site.yaml`], process.stdin);
  const scenario = defineScenario({ operator, objects: documents.map(({ object }) => object) });
  const began = cpuSeconds();
  let warmAt = Number.NaN;
  const { findings } = await check(scenario, {
    runs: WARM_UP + MEASURED,
    onProgress(done) {
      if (done === WARM_UP) warmAt = cpuSeconds();
    },
  });
  if (findings.length > 0) throw new Error(`the website example fails its check: ${findings[0]?.message}`);
  return { cold: WARM_UP / (warmAt - began), warm: MEASURED / (cpuSeconds() - warmAt) };
}

/** Checks one faulty operator of the corpus, and gives the seconds that took. */
export async function measureCatch(index: number): Promise<number> {
  const { CORPUS } = await load<{ CORPUS: Case[] }>('test/simulator/corpus/corpus.ts');
  const { check } = (await import(`${ROOT}/dist/testing.js`)) as Testing;
  const { name, faulty } = CORPUS[index] as Case;
  const began = performance.now();
  if ((await check(faulty())).findings.length === 0) throw new Error(`not caught: ${name}`);
  return (performance.now() - began) / 1000;
}

/** Each figure comes from a new process, as a user's check does. */
function inNewProcess(call: string): unknown {
  const self = JSON.stringify(import.meta.url);
  const script = `const { createJiti } = await import(${JSON.stringify(import.meta.resolve('jiti'))});
    const bench = await createJiti(${self}).import(${self});
    console.log(JSON.stringify(await bench.${call}));
    process.exit();`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '--eval', script], { encoding: 'utf8' }));
}

/** Measures the simulator, and prints the figures. */
export async function benchSimulator(): Promise<void> {
  const { cold, warm } = inNewProcess('measureRate()') as { cold: number; warm: number };
  console.log('Simulator');
  console.log(`  website example, first ${WARM_UP} trials: ${cold.toFixed(0)} for each CPU-second`);
  console.log(`  the next ${MEASURED}: ${warm.toFixed(0)} for each CPU-second`);
  const { CORPUS } = await load<{ CORPUS: Case[] }>('test/simulator/corpus/corpus.ts');
  const catches = CORPUS.map(({ name }, index) => ({
    name,
    seconds: inNewProcess(`measureCatch(${index})`) as number,
  }));
  const sorted = catches.toSorted((a, b) => a.seconds - b.seconds);
  const [median, slowest] = [sorted[sorted.length >> 1], sorted.at(-1)];
  console.log(`  catching one of ${CORPUS.length} faulty operators: median ${median?.seconds.toFixed(1)} s`);
  console.log(`  the slowest: ${slowest?.seconds.toFixed(1)} s (${slowest?.name})`);
}
