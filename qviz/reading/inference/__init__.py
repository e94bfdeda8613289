"""What each table and column is. Names suggest, the cells decide, and what stays in doubt is asked."""
