"""The services' files: SQLite, messages in memory, and drivers that run no guest and move no packet."""

import configparser
import pathlib
import shutil

ENTRY_POINTS = """\
[neutron.ml2.mechanism_drivers]
agentless = agentless_ports:Driver
[octavia.api.drivers]
noop = idle_balancers:Driver
"""


def write(programs, data, urls, password):
    share = programs / 'usr/share'
    admin = dict(auth_type='password', auth_url=f'{urls["keystone"]}/v3', username='admin', password=password,
                 project_name='admin', user_domain_id='default', project_domain_id='default', region_name='RegionOne')

    def database(name):
        # Patience, for SQLite has one writer at a time.
        return dict(connection=f'sqlite:///{data}/{name}.db?timeout=30', sqlite_synchronous=False)

    def configure(name, default=None, **sections):
        file = configparser.ConfigParser(interpolation=None)
        file.read_dict({
            'DEFAULT': dict(transport_url='fake://', host='host', my_ip='127.0.0.1', state_path=data, **default or {}),
            'database': database(name),
            'keystone_authtoken': dict(admin, www_authenticate_uri=admin['auth_url'], interface='public'),
            'oslo_concurrency': dict(lock_path=data / 'locks'),
            'oslo_messaging_notifications': dict(driver='noop'),
            **sections,
        })
        with open(data / f'{name}.conf', 'w') as target:
            file.write(target)

    def port(name):
        return urls[name].rsplit(':', 1)[1]

    keys = dict(key_repository=data / 'keys')
    configure('keystone', identity=dict(password_hash_rounds=4), cache=dict(backend='dogpile.cache.memory'),
              fernet_tokens=keys, fernet_receipts=keys, credential=keys)
    configure(
        'neutron',
        dict(bind_host='127.0.0.1', bind_port=port('neutron'), api_workers=0, rpc_workers=0,
             rpc_state_report_workers=0, core_plugin='ml2',
             service_plugins='router,trunk', api_paste_config=share / 'neutron-common/api-paste.ini',
             dhcp_agent_notification=False, network_auto_schedule=False, router_auto_schedule=False,
             notify_nova_on_port_status_changes=False, notify_nova_on_port_data_changes=False),
        # Trunks do not load without openvswitch.
        ml2=dict(type_drivers='local,flat,vxlan', tenant_network_types='vxlan',
                 mechanism_drivers='openvswitch,agentless', extension_drivers='port_security'),
        ml2_type_vxlan=dict(vni_ranges='1:1000'))
    configure('placement', placement_database=database('placement'))
    configure(
        'glance',
        dict(bind_host='127.0.0.1', bind_port=port('glance'), workers=0, enabled_backends='file:file',
             enabled_import_methods='[]'),
        paste_deploy=dict(flavor='keystone', config_file=share / 'glance-common/glance-api-paste.ini'),
        glance_store=dict(default_backend='file'),
        **{store: dict(filesystem_store_datadir=data / 'images' / store)
           for store in ('file', 'os_glance_staging_store', 'os_glance_tasks_store')})
    configure(
        'nova',
        dict(osapi_compute_listen='127.0.0.1', osapi_compute_listen_port=port('nova'), enabled_apis='osapi_compute',
             compute_driver='fake.FakeDriver', vif_plugging_is_fatal=False, vif_plugging_timeout=0),
        api_database=database('nova_api'), wsgi=dict(api_paste_config=share / 'nova-common/api-paste.ini'),
        vnc=dict(enabled=False), placement=admin, neutron=admin,
        service_user=dict(admin, send_service_user_token=True))
    configure(
        'cinder',
        dict(osapi_volume_listen='127.0.0.1', osapi_volume_listen_port=port('cinder'), enabled_backends='empty',
             scheduler_driver_init_wait_time=1, api_paste_config=share / 'cinder-common/api-paste.ini',
             resource_query_filters_file=programs / 'etc/cinder/resource_filters.json'),
        empty=dict(volume_driver='empty_volumes.Driver', target_helper='fake', target_ip_address='127.0.0.1'),
        nova=dict(admin, interface='public'))
    configure(
        'octavia',
        api_settings=dict(enabled_provider_drivers='noop:Carries no traffic', default_provider_driver='noop'),
        controller_worker=dict(network_driver='allowed_address_pairs_driver', compute_driver='compute_noop_driver'),
        certificates=dict(cert_manager='local_cert_manager'), service_auth=admin)

    plugins = data / 'plugins'
    shutil.copytree(pathlib.Path(__file__).with_name('drivers'), plugins)
    (plugins / 'drivers-1.dist-info').mkdir()
    (plugins / 'drivers-1.dist-info/METADATA').write_text('Metadata-Version: 2.1\nName: drivers\nVersion: 1\n')
    (plugins / 'drivers-1.dist-info/entry_points.txt').write_text(ENTRY_POINTS)
