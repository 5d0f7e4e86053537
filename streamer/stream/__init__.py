"""Kafka: the Faust worker, and producers."""
