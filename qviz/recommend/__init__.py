"""Lists for one person, with reasons, and placing a newcomer from a few answers."""
