"""Races Troupe against a bare librdkafka loop and its peers: see docs/internals/performance.md."""
