"""Sets the services up, starts them, and lives as long as they all do."""

import concurrent.futures
import contextlib
import os
import pathlib
import secrets
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import traceback

import configuration
import enclosure
import seed

SERVICE = str(pathlib.Path(__file__).with_name('service.py'))
NAMES = 'keystone', 'neutron', 'placement', 'glance', 'nova', 'cinder', 'octavia'

programs, data = map(pathlib.Path, sys.argv[1:3])
ports = {name: int(sys.argv[3]) + index for index, name in enumerate(NAMES)}
urls = {name: f'http://127.0.0.1:{port}' for name, port in ports.items()}
processes = []


def launch(name, task, *arguments):
    with open(f'{name}.log', 'a') as log:
        command = [sys.executable, SERVICE, task, name, str(ports[name]), *arguments]
        process = subprocess.Popen(command, stdout=log, stderr=log)
    processes.append(process)
    return process


def manage(name, *commands):
    for command in commands:
        if launch(name, 'manage', *command.split()).wait():
            raise SystemExit(f'{name} failed to set itself up; see {name}.log')


def make_databases(password):
    owner = '--keystone-user root --keystone-group root'
    keystone = f'--bootstrap-public-url {urls["keystone"]}/v3 --bootstrap-region-id RegionOne'
    steps = {
        'nova': ['api_db sync', 'cell_v2 map_cell0 --database_connection sqlite:///nova_cell0.db',
                 'cell_v2 create_cell --name cell1', 'db sync'],
        'keystone': ['db_sync', f'fernet_setup {owner}', f'bootstrap --bootstrap-password {password} {keystone}'],
        'neutron': ['schema'],
        'glance': ['db sync'],
        'cinder': ['db sync'],
        'octavia': ['schema'],
        'placement': ['db sync'],
    }
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda name: manage(name, *steps[name]), steps))
    # Otherwise a reader keeps a writer out, and Keystone answers 500.
    for file in data.glob('*.db'):
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.execute('pragma journal_mode=wal')


def serve(*names):
    for name, process in [(name, launch(name, 'serve')) for name in names]:
        while True:
            if process.poll() is not None:
                raise SystemExit(f'{name} has ended; see {name}.log')
            with contextlib.suppress(OSError), socket.create_connection(('127.0.0.1', ports[name])):
                break
            time.sleep(0.3)


def main():
    os.chdir(data)
    os.umask(0o077)
    enclosure.enclose(ports.values())
    is_new = not (data / 'clouds.yaml').exists()
    if is_new:
        password = secrets.token_hex(16)
        configuration.write(programs, data, urls, password)
        make_databases(password)
    elif urls['keystone'] not in (data / 'clouds.yaml').read_text():
        raise SystemExit('the data were made for another OPENSTACK_PORT; give that one, or reset them')
    serve('keystone')
    if is_new:
        admin = seed.Admin(urls, password)
        admin.register_services()
    serve('neutron', 'placement', 'glance', 'cinder')
    # Nova reports its host to Placement as it starts.
    serve('nova', 'octavia')
    if is_new:
        manage('nova', 'cell_v2 discover_hosts --strict')
        (data / 'clouds.yaml').write_text(seed.Admin(urls, password).furnish())
    (data / 'ready').touch()
    os.wait()
    raise SystemExit('a service has ended, so the others are stopped')


def end(*_):
    # Glance leaves the process group, and Neutron's workers are known only by it.
    for process in processes:
        process.kill()
    os.killpg(0, signal.SIGKILL)


signal.signal(signal.SIGTERM, end)
try:
    main()
except SystemExit as problem:
    print(problem, flush=True)
except Exception:
    traceback.print_exc()
end()
