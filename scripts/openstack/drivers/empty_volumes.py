"""Cinder's own fake driver, with room for volumes, and with no need of qemu-img to make one from an image."""

from cinder.tests import fake_driver


class Driver(fake_driver.FakeLoggingVolumeDriver):
    def clone_image(self, *_arguments, **_options):
        return None, True

    def _update_volume_stats(self):
        super()._update_volume_stats()
        for pool in self._stats['pools']:
            pool.update(total_capacity_gb='infinite', free_capacity_gb='infinite')
