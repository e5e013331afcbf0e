"""Runs consumers through faults on Apache Kafka, and audits the result. See docs/chaos.md."""
