import type { ExecAnswer } from 'evenkeel/testing';

/** Stands in for what is not Kubernetes: a bucket that speaks S3, and the programs in a PostgreSQL container. */
export function outside() {
  const bucket = new Map<string, string>();
  const postgres = { password: '' };
  return {
    bucket,
    postgres,
    state: () => Object.fromEntries(bucket),
    exec({ command: [program], stdin }: { command: readonly string[]; stdin: string }): ExecAnswer {
      if (program === 'pg_dumpall') return '-- PostgreSQL database cluster dump\n';
      postgres.password = /PASSWORD '(.*)'/.exec(stdin)?.[1] ?? '';
    },
    async fetch(request: Request): Promise<Response> {
      const { pathname, searchParams } = new URL(request.url);
      const key = decodeURIComponent(pathname).split('/').slice(2).join('/');
      if (request.method === 'PUT') bucket.set(key, await request.text());
      if (request.method === 'DELETE') bucket.delete(key);
      if (request.method !== 'GET') return new Response();
      const keys = [...bucket.keys()].filter((each) => each.startsWith(searchParams.get('prefix') ?? ''));
      const contents = keys.map((each) => `<Contents><Key>${each}</Key></Contents>`);
      return new Response(`<ListBucketResult>${contents.join('')}</ListBucketResult>`);
    },
  };
}
