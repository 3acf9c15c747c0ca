"""What each concept class means, and how to check that none of its members fits. All of it is trusted."""
