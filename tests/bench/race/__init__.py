"""Races Troupe against a bare librdkafka loop and its peers: see docs/performance.md."""
