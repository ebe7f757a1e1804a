"""Runs one service, or one of its management commands: serve|manage NAME PORT ARGUMENT..."""

import importlib
import os
import sys

task, name, port, *arguments = sys.argv[1:]
sys.argv = [name, '--config-file', os.path.abspath(f'{name}.conf'), *arguments]
os.environ.update(OS_KEYSTONE_CONFIG_DIR=os.getcwd(), OS_PLACEMENT_CONFIG_DIR=os.getcwd())


def run(module):
    sys.exit(importlib.import_module(module).main())


def serve_wsgi(application):
    from socketserver import ThreadingMixIn
    from wsgiref import simple_server

    class Server(ThreadingMixIn, simple_server.WSGIServer):
        request_queue_size = 128

    simple_server.make_server('127.0.0.1', int(port), application, Server).serve_forever()


def keystone():
    from keystone.server import wsgi
    serve_wsgi(wsgi.initialize_public_application())


def placement():
    from placement import wsgi
    serve_wsgi(wsgi.init_application())


def neutron():
    run('neutron.cmd.eventlet.server')


def glance():
    run('glance.cmd.api')


def nova():
    """Messages go through memory, so all its parts share one process."""
    from nova import config, objects, service
    from oslo_log import log
    config.parse_args(sys.argv)
    log.setup(config.CONF, name)
    objects.register_all()
    for part in 'conductor', 'scheduler', 'compute':
        service.Service.create(binary=f'nova-{part}', topic=part).start()
    api = service.WSGIService('osapi_compute')
    api.start()
    api.wait()


def cinder():
    """The same goes for its parts."""
    import threading
    from cinder.cmd.api import CONF, config, coordination, logging, objects, rpc, service
    objects.register_all()
    CONF(sys.argv[1:], project=name)
    config.set_middleware_defaults()
    logging.setup(CONF, name)
    coordination.COORDINATOR.start()
    rpc.init(CONF)
    service.Service.create(binary='cinder-scheduler').start()
    service.Service.create(binary='cinder-volume', host='host@empty', service_name='empty').start()
    service.WSGIService('osapi_volume').start()
    threading.Event().wait()


def octavia():
    from octavia.api import app
    import idle_balancers
    serve_wsgi(idle_balancers.one_at_a_time(app.setup_app(argv=sys.argv)))


def make_schema():
    """Neutron's and Octavia's migrations are written for other databases, so the tables are made from the models."""
    import sqlalchemy
    database = sqlalchemy.create_engine(f'sqlite:///{name}.db')
    if name == 'neutron':
        from neutron.db.migration.models import head
        head.get_metadata().create_all(database)
        return
    from octavia.common import constants
    from octavia.db import base_models, models
    base_models.BASE.metadata.create_all(database)
    for model, names in (
        (models.ProvisioningStatus, constants.SUPPORTED_PROVISIONING_STATUSES),
        (models.OperatingStatus, constants.SUPPORTED_OPERATING_STATUSES),
        (models.LBTopology, constants.SUPPORTED_LB_TOPOLOGIES),
        (models.Protocol, constants.SUPPORTED_PROTOCOLS),
        (models.Algorithm, constants.SUPPORTED_LB_ALGORITHMS),
        (models.HealthMonitorType, constants.SUPPORTED_HEALTH_MONITOR_TYPES),
        (models.ClientAuthenticationMode, constants.SUPPORTED_CLIENT_AUTH_MODES),
    ):
        database.execute(model.__table__.insert(), [dict(name=each) for each in names])


if name == 'nova':
    importlib.import_module('nova.monkey_patch')
elif name == 'cinder':
    importlib.import_module('eventlet').monkey_patch()
if name in ('nova', 'cinder'):
    # As they are imported, they look for the machine's address by connecting a socket to an outside one.
    importlib.import_module('oslo_utils.netutils').get_my_ipv4 = lambda: '127.0.0.1'

if task == 'serve':
    globals()[name]()
elif arguments == ['schema']:
    make_schema()
else:
    run(f'{name}.cmd.manage')
