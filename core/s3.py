from typing import Any

from botocore.config import Config
from storages.backends.s3 import S3Storage


class Storage(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, Any]:
        client = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Not every S3 server knows the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # A download waits in memory up to this size, and in a temporary file beyond it.
        return {
            **super().get_default_settings(),
            "client_config": client,
            "max_memory_size": 256 << 10,
        }
