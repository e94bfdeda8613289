"""From bytes to tables. A file's content decides its format, since extensions lie."""
