"""What an administrator does for a new cloud."""

import json
import secrets
import urllib.error
import urllib.request

CATALOG = {
    'network': ('neutron', ''),
    'placement': ('placement', ''),
    'image': ('glance', ''),
    'compute': ('nova', '/v2.1'),
    'volumev3': ('cinder', '/v3/%(project_id)s'),
    'load-balancer': ('octavia', ''),
}

CLOUD = """\
  {name}:
    region_name: RegionOne
    auth:
      auth_url: {url}/v3
      username: {name}
      password: '{password}'
      project_name: {name}
      user_domain_name: Default
      project_domain_name: Default
"""


class Admin:
    def __init__(self, urls, password):
        self.urls, self.password, self.token = urls, password, ''
        admin = dict(name='admin', domain=dict(id='default'))
        identity = dict(methods=['password'], password=dict(user=dict(admin, password=password)))
        headers, body = self.send('POST', 'keystone', '/v3/auth/tokens',
                               dict(auth=dict(identity=identity, scope=dict(project=admin))))
        self.token = headers['x-subject-token']
        self.user, self.project = (body['token'][part]['id'] for part in ('user', 'project'))

    def send(self, method, service, path, body=None):
        is_raw = isinstance(body, bytes)
        headers = {'x-auth-token': self.token, 'content-type': f'application/{"octet-stream" if is_raw else "json"}'}
        content = body if is_raw or body is None else json.dumps(body).encode()
        try:
            with urllib.request.urlopen(urllib.request.Request(self.urls[service] + path, content, headers,
                                                               method=method)) as reply:
                return reply.headers, json.loads(reply.read() or 'null')
        except urllib.error.HTTPError as refusal:
            raise SystemExit(f'{service} refuses {method} {path}: {refusal.read().decode()}') from None

    def create(self, service, root, kind, /, **fields):
        return self.send('POST', service, f'{root}/{kind}s', {kind: fields})[1][kind]['id']

    def grant(self, role, user, project):
        self.send('PUT', 'keystone', f'/v3/projects/{project}/users/{user}/roles/{role}')

    def register_services(self):
        # The services act as the administrator, and Cinder lets only a service detach a volume.
        self.grant(self.create('keystone', '/v3', 'role', name='service'), self.user, self.project)
        for kind, (name, path) in CATALOG.items():
            service = self.create('keystone', '/v3', 'service', type=kind, name=name)
            for interface in 'public', 'internal':
                self.create('keystone', '/v3', 'endpoint', service_id=service, interface=interface,
                            region_id='RegionOne', url=self.urls[name] + path)

    def furnish(self):
        """Makes a project, and what its member needs to boot a server. It gives the clouds.yaml."""
        password = secrets.token_hex(16)
        project = self.create('keystone', '/v3', 'project', name='evenkeel', domain_id='default')
        user = self.create('keystone', '/v3', 'user', name='evenkeel', domain_id='default', password=password)
        member = self.send('GET', 'keystone', '/v3/roles?name=member')[1]['roles'][0]['id']
        for role in member, self.create('keystone', '/v3', 'role', name='load-balancer_member'):
            self.grant(role, user, project)

        network = self.create('neutron', '/v2.0', 'network', name='public', **{'router:external': True})
        self.create('neutron', '/v2.0', 'subnet', name='public', network_id=network, cidr='198.18.0.0/16', ip_version=4,
                    enable_dhcp=False)
        self.create('nova', '/v2.1', 'flavor', name='small', vcpus=1, ram=512, disk=1)
        image = dict(name='node', visibility='public', disk_format='raw', container_format='bare', tags=['kubernetes'])
        image = self.send('POST', 'glance', '/v2/images', image)[1]['id']
        self.send('PUT', 'glance', f'/v2/images/{image}/file', bytes(1024))

        users = dict(evenkeel=password, admin=self.password)
        entries = (CLOUD.format(name=name, password=users[name], url=self.urls['keystone']) for name in users)
        return 'clouds:\n' + ''.join(entries)
