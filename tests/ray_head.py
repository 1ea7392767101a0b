"""Run a Ray cluster of one node on the loopback address, print that address, and stop when standard input closes."""

import logging
import sys
from unittest.mock import patch

import ray

if __name__ == "__main__":
    # Ray's API server asks cloud metadata services where it runs, even with the dashboard and usage reports off.
    with patch("ray._private.node.Node.start_api_server"):
        context = ray.init(
            address="local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 * 2**20,
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
    ray.shutdown()
