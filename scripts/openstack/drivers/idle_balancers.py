"""Octavia's own no-op provider makes up its VIP port and leaves everything pending. This one ends each change."""

import threading

from octavia.api.drivers.driver_agent import driver_updater
from octavia.api.drivers.noop_driver import driver
from octavia.db import api, models
from octavia_lib.api.drivers import exceptions

PENDING_SECONDS = 1
KEYS = {models.HealthMonitor: 'healthmonitors', models.Member: 'members', models.Pool: 'pools',
        models.Listener: 'listeners', models.LoadBalancer: 'loadbalancers'}

database = threading.Lock()


class Driver(driver.NoopProviderDriver):
    def create_vip_port(self, *_arguments):
        """So Octavia makes the port in Neutron, as it does for its usual provider."""
        raise exceptions.NotImplementedError()


def one_at_a_time(application):
    """Octavia locks rows, which SQLite cannot. Each write is followed by the provider's report."""

    def serve(environment, start_response):
        with database:
            reply = list(application(environment, start_response))
            if environment['REQUEST_METHOD'] != 'GET':
                ids = {row.id for row in unfinished(api.get_session())}
                threading.Timer(PENDING_SECONDS, report, [ids]).start()
        return reply

    return serve


def unfinished(session):
    return [row for model in KEYS for row in session.query(model).filter(model.provisioning_status.like('PENDING%'))]


def with_parts(row):
    """It is for the provider to delete what a load balancer or a pool holds."""
    yield row
    if isinstance(row, models.LoadBalancer):
        yield from row.listeners
        for pool in row.pools:
            yield from with_parts(pool)
    elif isinstance(row, models.Pool):
        yield from filter(None, [*row.members, row.health_monitor])


def report(ids):
    with database:
        session = api.get_session()
        statuses = {key: [] for key in KEYS.values()}
        for row in unfinished(session):
            if row.id not in ids:
                continue
            if row.provisioning_status == 'PENDING_DELETE':
                for part in with_parts(row):
                    statuses[KEYS[type(part)]].append(dict(id=part.id, provisioning_status='DELETED'))
            else:
                statuses[KEYS[type(row)]].append(dict(id=row.id, provisioning_status='ACTIVE', operating_status='ONLINE'))
        driver_updater.DriverUpdater().update_loadbalancer_status(statuses)
