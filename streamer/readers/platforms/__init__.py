"""The JSON of each platform. A module's `recognises` looks at top-level fields, and its `read` refuses other shapes."""
