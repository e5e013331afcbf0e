"""Runs consumers through faults on Apache Kafka, and audits the result. See docs/internals/chaos.md."""
