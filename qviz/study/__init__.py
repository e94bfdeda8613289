"""What the pages, the command and the report share."""
