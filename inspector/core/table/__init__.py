"""The one shape of every result, its columns, and the filter."""
