"""With no agent, Neutron binds no port, and every server ends in ERROR. This binds them all."""

from neutron_lib.plugins.ml2 import api


class Driver(api.MechanismDriver):
    connectivity = 'l2'

    def initialize(self):
        pass

    def bind_port(self, context):
        context.set_binding(context.segments_to_bind[0]['id'], 'ovs', {'port_filter': True}, status='ACTIVE')
