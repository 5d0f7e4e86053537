"""Reading from Kafka and writing to it."""
