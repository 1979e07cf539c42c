"""Where the archives, and the components that steer by the best front, keep their points."""
