"""The words that all the rest uses: records, figures, architectures, limits and errors."""
