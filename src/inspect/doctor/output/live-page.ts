import type { BindAddress, Listener } from '../../../manager/serving/listen.ts';
import { json, servePage } from '../../../manager/serving/page-server.ts';
import type { Report } from '../report.ts';
import { reportContent, reportPage } from './html.ts';

/**
 * Runs in the browser. It replaces only the parts that have changed, so that a selection, an open list and its scroll
 * position stay.
 */
const SCRIPT = `
const [main, notice] = [document.querySelector('main'), document.getElementById('notice')];
const shapeOf = (element) => element.outerHTML.replace(' open=""', '');
function update(shown, wanted) {
  const parts = [...wanted.children].map((part, index) => {
    const old = part.id ? document.getElementById(part.id) : shown.children[index];
    if (old?.parentNode !== shown) return part;
    if (part.matches('.finding')) update(old, part);
    if (part.matches('.finding') || shapeOf(old) === shapeOf(part)) return old;
    if (old.open) part.open = true;
    return part;
  });
  for (const old of [...shown.children]) if (!parts.includes(old)) old.remove();
  parts.forEach((part, index) => shown.children[index] === part || shown.insertBefore(part, shown.children[index] ?? null));
}
for (let heardAt = new Date(); ; ) {
  await new Promise((resolve) => setTimeout(resolve, 2000));
  if (document.hidden) continue;
  try {
    const { content, age } = await (await fetch('content', { signal: AbortSignal.timeout(5000) })).json();
    if (content === undefined) throw new Error('refused');
    update(main, Object.assign(document.createElement('main'), { innerHTML: content }));
    heardAt = new Date();
    notice.textContent = age > 30000 ? 'The cluster answers slowly. This is ' + Math.round(age / 1000) + ' s old.' : '';
  } catch {
    notice.textContent = 'doctor has not answered since ' + heardAt.toLocaleTimeString() + '. This is out of date.';
  }
}
`;

/** The latest report, and how many milliseconds ago it was made. */
export type Latest = () => { readonly report: Report | undefined; readonly age: number };

/** Serves the report as a page that keeps itself current, and as `report.json`. */
export function serveLivePage(address: BindAddress, latest: Latest): Promise<Listener & { url: string }> {
  return servePage(address, async (route) => {
    const { report, age } = latest();
    if (route === '')
      return { status: 200, text: reportPage(report, { isLive: true }), type: 'text/html; charset=utf-8' };
    if (route === 'page.js') return { status: 200, text: SCRIPT, type: 'text/javascript; charset=utf-8' };
    if (route === 'content') return json(200, { content: reportContent(report).text, age });
    if (route !== 'report.json') return json(404, { error: 'there is no such page' });
    return report ? json(200, report) : json(503, { error: 'the objects are being listed; ask again' });
  });
}
