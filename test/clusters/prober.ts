// An operator that the story copies into its project. It looks into a Pod in three ways, and keeps what it saw.
import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap, Pod } from 'evenkeel/kinds';

const controller = defineController({
  name: 'prober',
  for: Pod,
  labels: { run: 'web' },
  async reconcile({ metadata: { name: pod }, status }, ctx) {
    if (status?.phase !== 'Running') return;
    const logs = await ctx.logs({ pod });
    if (logs === '') return ctx.wait('the server to start', { retry: '1s' });
    const read = await ctx.exec({ pod, command: ['cat', '/index.html', '-'], stdin: 'typed\n' });
    const echoed = await ctx.exec({ pod, container: 'web', command: ['echo', '$HOME; a b'] });
    const failed = await ctx.exec({ pod, command: ['sh', '-c', 'echo no >&2; exit 3'], allowFailure: true });
    const page = await ctx.portForward({ pod, port: 8080 }, async (tunnel) => {
      await tunnel.write(Buffer.from('GET / HTTP/1.0\r\n\r\n'));
      let text = '';
      for await (const bytes of tunnel) text += Buffer.from(bytes).toString();
      return text.split('\r\n\r\n')[1];
    });
    const seen = JSON.stringify({ logs, read, echoed, failed, page });
    await ctx.apply(ConfigMap, { metadata: { name: pod }, data: { seen } });
  },
});

export default defineOperator({
  name: 'prober',
  controllers: [controller],
  permissions: [
    { kind: ConfigMap, verbs: ['get', 'list', 'watch', 'create', 'patch'] },
    { kind: Pod, subresource: 'log', verbs: ['get'] },
    { kind: Pod, subresource: 'exec', verbs: ['get', 'create'] },
    { kind: Pod, subresource: 'portforward', verbs: ['get', 'create'] },
  ],
});
