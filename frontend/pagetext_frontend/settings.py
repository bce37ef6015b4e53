"""What an operator can set on a frontend."""

from pydantic import ByteSize, Field

from pagetext_common.settings import MIB, SharedSettings, Size


class FrontendSettings(SharedSettings):
    memory_cache_bytes: Size = Field(ByteSize(64 * MIB), ge=16 * MIB)

    @property
    def memory_cache_seconds(self) -> int:
        """A frontend cannot tell how long a copy stays fresh, so it keeps one for a small part of that time."""
        return min(max(self.fresh_seconds // 10, 1), 600)
