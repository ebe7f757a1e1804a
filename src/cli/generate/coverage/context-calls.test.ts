import { describe, expect, it } from 'vitest';
import { contextCalls } from './context-calls.ts';

describe('contextCalls', () => {
  it.for([
    [
      'ctx.delete(Job, name); ctx?.list(Pod); scope.ctx\n.exec({})',
      ['ctx.delete(Job, …)', 'ctx?.list(Pod)', 'scope.ctx.exec(…)'],
    ],
    ['class A { #ctx; a() { this.#ctx!.need(Pod, 1) } }', ['this.#ctx!.need(Pod, …)']],
    [
      'x = { reconcile(a, c) { a.get(Not); c.get(Pod) }, finalize: (_, d) => d.delete(Pod) }',
      ['c.get(Pod)', 'd.delete(Pod)'],
    ],
    ['function reconcile(_, { apply: put, event }) { put(Pod); event({}) } put(Not)', ['put(Pod)']],
    ['function helper(c: Context<Db>, map: Map<1, 1>) { const { get } = c; get(Pod); map.get(Not) }', ['get(Pod)']],
    [
      'x = { validate(_, request) { request.list(Pod); [].map((request) => request.get(Not)) } }',
      ['request.list(Pod)'],
    ],
    ['// ctx.get(Not)\n"ctx.get(Not)"; ctx.condition({}); ctx.wait("a"); ctx[get](Not); ctx.log.get(Not)', []],
    ['x = { validateSubresource: { scale: (_, r) => r.get(Pod) }, other: (_, r) => r.get(Not) }', ['r.get(Pod)']],
  ])('finds those of %j', ([source, texts]) => {
    expect(contextCalls(source, 'a.ts').map(({ text }) => text)).toEqual(texts);
  });
});
