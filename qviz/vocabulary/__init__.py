"""The tags in use: those that were read, less filler, with spellings merged and the user's edits applied."""
