"""Resource limits and the working directory of both sandboxes."""

TIMEOUT_SECONDS = 10
MAX_MEMORY_BYTES = 512 * 2**20
MAX_OUTPUT_LENGTH = 6_000
WORKING_DIRECTORY = "/attached"
