"""bench and verify, which run cases in the caller's own process."""
