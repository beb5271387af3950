"""What the test topics share."""
