"""Text generation back ends, one module for each library."""
