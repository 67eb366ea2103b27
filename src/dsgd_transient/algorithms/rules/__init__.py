"""The built-in algorithms, one file a family. The catalogue finds every `@algorithm` here."""
