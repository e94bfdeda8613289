"""The audit: tags that items probably lack, and tags that are probably wrong."""
