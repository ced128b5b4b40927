"""The interpreter as a worker process: it loads the user's file, and keeps its cases apart."""
