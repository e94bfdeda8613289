"""The columns of the catalogue and of the users: what each holds, and filters on them."""
