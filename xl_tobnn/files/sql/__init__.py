"""Safe connections and queries."""
