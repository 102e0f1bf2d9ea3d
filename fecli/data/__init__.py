"""The data model: batches of rows, their columns, and the roles of those."""
