"""Help with bringing scripts and data to usqlpy."""
