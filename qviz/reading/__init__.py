"""Files to tables to column roles to a Dataset."""
