"""Octavia's own no-op provider makes up its VIP port and leaves everything pending. This one ends each change."""

import threading

from octavia.api.drivers.driver_agent import driver_updater
from octavia.api.drivers.noop_driver import driver
from octavia.db import api, models
from octavia_lib.api.drivers import exceptions

PENDING_SECONDS = 1
PARTS = dict(healthmonitors=models.HealthMonitor, members=models.Member, pools=models.Pool, listeners=models.Listener,
             loadbalancers=models.LoadBalancer)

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
            threading.Timer(PENDING_SECONDS, report, [pending()]).start()
        return reply

    return serve


def pending():
    with database:
        return {row.id for model in PARTS.values() for row in unfinished(model)}


def unfinished(model):
    return api.get_session().query(model).filter(model.provisioning_status.like('PENDING%')).all()


def report(ids):
    def status(row):
        if row.provisioning_status == 'PENDING_DELETE':
            return dict(id=row.id, provisioning_status='DELETED')
        return dict(id=row.id, provisioning_status='ACTIVE', operating_status='ONLINE')

    with database:
        statuses = {key: [status(row) for row in unfinished(model) if row.id in ids] for key, model in PARTS.items()}
        driver_updater.DriverUpdater().update_loadbalancer_status(statuses)
