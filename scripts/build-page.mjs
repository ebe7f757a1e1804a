// Bundles the live page into dist/, with the licences of the libraries that it holds.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';

const [FROM, TO] = ['src/inspect/page', 'dist/inspect/page'];
const LIBRARIES = ['preact', 'uplot', '@dagrejs/dagre', '@dagrejs/graphlib'];
const read = (file) => readFileSync(file, 'utf8');

await build({
  input: `${FROM}/main.tsx`,
  platform: 'browser',
  tsconfig: `${FROM}/tsconfig.json`,
  output: { file: `${TO}/page.js`, minify: true },
});
copyFileSync(`${FROM}/index.html`, `${TO}/index.html`);
writeFileSync(`${TO}/page.css`, read('node_modules/uplot/dist/uPlot.min.css') + read(`${FROM}/page.css`));
const licences = LIBRARIES.map((name) => `${name}\n\n${read(`node_modules/${name}/LICENSE`)}`);
writeFileSync(`${TO}/LICENCES.txt`, licences.join('\n\n'));
