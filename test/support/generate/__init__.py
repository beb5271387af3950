"""Random tables and conditions for the property test."""
